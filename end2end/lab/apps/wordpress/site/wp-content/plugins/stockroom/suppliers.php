<?php
// Suppliers, which can be added and deleted.

defined('ABSPATH') || exit;

function stockroom_suppliers_page(): void
{
    global $wpdb;
    echo '<div class="wrap"><h1>Suppliers</h1>';
    echo '<table class="widefat"><tr><th>Name</th><th>Town</th><th></th></tr>';
    foreach ($wpdb->get_results('SELECT * FROM wp_stock_suppliers') as $supplier) {
        $delete = admin_url("admin-post.php?action=stockroom_delete_supplier&supplier=$supplier->id");
        // Planted: stored XSS, in the name.
        printf(
            '<tr><td>%s</td><td>%s</td><td><a class="submitdelete" href="%s">Delete</a></td></tr>',
            $supplier->name,
            esc_html($supplier->town),
            esc_url(wp_nonce_url($delete, "stockroom_supplier_$supplier->id"))
        );
    }
    echo '</table><h2>Add a supplier</h2>';
    stockroom_open_form('stockroom_add_supplier', 'stockroom_add_supplier');
    stockroom_field('supplier_name', 'Name');
    stockroom_field('supplier_town', 'Town');
    submit_button('Add supplier');
    echo '</form></div>';
}

add_action('admin_post_stockroom_add_supplier', function () {
    global $wpdb;
    stockroom_check('stockroom_add_supplier');
    $name = stockroom_text($_POST, 'supplier_name');
    if ($name === '') {
        wp_die('A supplier needs a name.', 400);
    }
    $wpdb->insert('wp_stock_suppliers', ['name' => $name, 'town' => stockroom_text($_POST, 'supplier_town')]);
    stockroom_return_to('stockroom-suppliers');
});

add_action('admin_post_stockroom_delete_supplier', function () {
    global $wpdb;
    $id = absint($_GET['supplier'] ?? 0);
    stockroom_check("stockroom_supplier_$id");
    $wpdb->delete('wp_stock_suppliers', ['id' => $id]);
    stockroom_return_to('stockroom-suppliers');
});
