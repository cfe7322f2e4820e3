<?php
// Makes the tables and the admin.

define('WP_INSTALLING', true);
$_SERVER['HTTP_HOST'] = substr(getenv('LAB_URL'), strlen('http://'));
require getenv('LAB_SITE') . '/www/wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';

wp_install('Workshop', getenv('LAB_ADMIN'), 'admin@lab.example', true, '', getenv('LAB_ADMIN_PASSWORD'));
update_option('siteurl', getenv('LAB_URL'));
update_option('home', getenv('LAB_URL'));
update_option('permalink_structure', '/%year%/%postname%/');
update_option('show_avatars', 0);
// A classic theme, so that the admin has menus, widgets and the customiser.
switch_theme('twentytwentyone');
