<?php
/**
 * Plugin Name: Lab settings
 * Description: Turns off the checks for updates.
 */

foreach (['_maybe_update_core', '_maybe_update_plugins', '_maybe_update_themes'] as $check) {
    remove_action('admin_init', $check);
}
foreach (['plugins', 'themes', 'update', 'update-core'] as $page) {
    remove_action("load-$page.php", 'wp_update_plugins');
    remove_action("load-$page.php", 'wp_update_themes');
}
remove_action('init', 'wp_schedule_update_checks');

// Without these, the site would behave differently as its seed grows older.
add_filter('admin_email_check_interval', '__return_zero');
add_filter('pre_get_ready_cron_jobs', '__return_empty_array');
