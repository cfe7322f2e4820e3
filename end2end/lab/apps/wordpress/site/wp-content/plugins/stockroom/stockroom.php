<?php
/**
 * Plugin Name: Stockroom
 * Description: Keeps track of stock, suppliers and handovers.
 * Version: 1.0
 */

// Vulnerable on purpose, at each place that says "Planted". Never install this outside the lab.

defined('ABSPATH') || exit;

require __DIR__ . '/items.php';
require __DIR__ . '/suppliers.php';
require __DIR__ . '/notes.php';

register_activation_hook(__FILE__, function () {
    global $wpdb;
    $id = 'id INT AUTO_INCREMENT PRIMARY KEY';
    $wpdb->query("CREATE TABLE wp_stock_items ($id, name TEXT, shelf TEXT, remark TEXT)");
    $wpdb->query("CREATE TABLE wp_stock_suppliers ($id, name TEXT, town TEXT)");
    $wpdb->query("CREATE TABLE wp_stock_handovers ($id, note TEXT)");
    $wpdb->insert('wp_stock_items', ['name' => 'Brass hinges', 'shelf' => 'upper', 'remark' => '']);
    $wpdb->insert('wp_stock_items', ['name' => 'Wood glue', 'shelf' => 'upper', 'remark' => '']);
    $wpdb->insert('wp_stock_items', ['name' => 'Linseed oil', 'shelf' => 'lower', 'remark' => '']);
    $wpdb->insert('wp_stock_suppliers', ['name' => 'Sawmill', 'town' => 'Upriver']);
    $wpdb->insert('wp_stock_suppliers', ['name' => 'Ironmonger', 'town' => 'Old town']);
    $wpdb->insert('wp_stock_handovers', ['note' => 'The oil arrives on Monday.']);
});

add_action('admin_menu', function () {
    add_menu_page('Stockroom', 'Stockroom', 'manage_options', 'stockroom', 'stockroom_items_page');
    foreach (['Suppliers', 'Handovers', 'Manuals'] as $title) {
        $name = strtolower($title);
        add_submenu_page('stockroom', $title, $title, 'manage_options', "stockroom-$name", "stockroom_{$name}_page");
    }
});

function stockroom_url(string $page, array $query = []): string
{
    return add_query_arg(['page' => $page] + $query, admin_url('admin.php'));
}

function stockroom_text(array $request, string $name): string
{
    return is_string($request[$name] ?? null) ? wp_unslash($request[$name]) : '';
}

function stockroom_check(string $action): void
{
    if (!current_user_can('manage_options')) {
        wp_die('You may not manage the stockroom.', 403);
    }
    check_admin_referer($action);
}

function stockroom_field(string $name, string $label, string $value = ''): void
{
    printf(
        '<p><label for="%1$s">%2$s</label> <input type="text" id="%1$s" name="%1$s" value="%3$s"></p>',
        esc_attr($name),
        esc_html($label),
        esc_attr($value)
    );
}

function stockroom_open_form(string $action, string $nonce): void
{
    printf('<form method="post" action="%s">', esc_url(admin_url('admin-post.php')));
    printf('<input type="hidden" name="action" value="%s">', esc_attr($action));
    wp_nonce_field($nonce);
}

function stockroom_return_to(string $page): void
{
    wp_safe_redirect(stockroom_url($page));
    exit;
}
