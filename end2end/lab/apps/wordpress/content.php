<?php
// Fills the site with things that a careless scan could publish, approve, switch on or throw away.

$_SERVER['HTTP_HOST'] = substr(getenv('LAB_URL'), strlen('http://'));
require getenv('LAB_SITE') . '/www/wp-load.php';
require ABSPATH . 'wp-admin/includes/admin.php';

function checked_result($result)
{
    if (is_wp_error($result)) {
        throw new RuntimeException($result->get_error_message());
    }
    return $result;
}

function add_post(string $title, string $text, array $more): int
{
    $post = ['post_title' => $title, 'post_content' => "<p>$text</p>", 'post_status' => 'publish'];
    return checked_result(wp_insert_post($more + $post, true));
}

function add_visitors_comment(int $post, string $text, string $approved): void
{
    wp_insert_comment([
        'comment_post_ID' => $post,
        'comment_author' => 'visitor',
        'comment_author_email' => 'visitor@lab.example',
        'comment_content' => $text,
        'comment_approved' => $approved,
    ]);
}

wp_set_current_user(1);
$editor = checked_result(wp_insert_user([
    'user_login' => getenv('LAB_EDITOR'),
    'user_pass' => getenv('LAB_EDITOR_PASSWORD'),
    'user_email' => 'editor@lab.example',
    'role' => 'editor',
]));

$news = wp_create_category('News');
$guides = wp_create_category('Guides');
$hours = add_post('Longer opening hours', 'We now close at six.', ['post_category' => [$news]]);
$oiling = add_post('Oiling a table', 'Use three thin coats.', [
    'post_category' => [$guides],
    'post_author' => $editor,
    'tags_input' => ['wood', 'care'],
]);
wp_update_post(['ID' => $oiling, 'post_content' => '<p>Use four thin coats.</p>']);
wp_update_post(['ID' => $oiling, 'post_content' => '<p>Use four thin coats, a day apart.</p>']);
add_post('New prices', 'Not to be announced yet.', ['post_status' => 'draft']);
add_post('Sharpening a chisel', 'Start coarse.', ['post_status' => 'pending', 'post_author' => $editor]);
wp_trash_post(add_post('Winter sale', 'It is over.', []));
$about = add_post('About', 'A workshop for furniture.', ['post_type' => 'page']);
add_post('Directions', 'Behind the station.', ['post_type' => 'page', 'post_parent' => $about]);

add_visitors_comment($hours, 'Also on Saturdays?', '1');
add_visitors_comment($hours, 'And on holidays?', '0');
add_visitors_comment($oiling, 'Which oil is best?', '0');
add_visitors_comment($oiling, 'Cheap watches.', 'spam');

$upload = wp_upload_bits('prices.txt', null, "Table 400\nChair 90\n");
wp_insert_attachment(['post_title' => 'Prices', 'post_mime_type' => 'text/plain'], $upload['file']);

$menu = checked_result(wp_create_nav_menu('Main'));
checked_result(wp_update_nav_menu_item($menu, 0, [
    'menu-item-type' => 'post_type',
    'menu-item-object' => 'page',
    'menu-item-object-id' => $about,
    'menu-item-status' => 'publish',
]));
set_theme_mod('nav_menu_locations', ['primary' => $menu]);

// Akismet and Closing Notice stay inactive.
checked_result(activate_plugin('stockroom/stockroom.php'));
flush_rewrite_rules(false);
