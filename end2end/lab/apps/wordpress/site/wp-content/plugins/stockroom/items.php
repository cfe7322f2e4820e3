<?php
// The list of items, with a search and a filter, and the form that edits one.

defined('ABSPATH') || exit;

function stockroom_items_page(): void
{
    echo '<div class="wrap">';
    if (isset($_GET['item'])) {
        stockroom_item_form(absint($_GET['item']));
    } else {
        stockroom_item_list();
    }
    echo '</div>';
}

function stockroom_item_list(): void
{
    global $wpdb;
    $query = stockroom_text($_GET, 'stock_query');
    $shelf = stockroom_text($_GET, 'on_shelf');

    echo '<h1>Stockroom</h1><p>';
    foreach (['upper', 'lower'] as $name) {
        printf('<a href="%s">The %s shelf</a> ', esc_url(stockroom_url('stockroom', ['on_shelf' => $name])), $name);
    }
    printf('</p><form method="get" action="%s">', esc_url(admin_url('admin.php')));
    echo '<input type="hidden" name="page" value="stockroom">';
    echo '<input type="search" name="stock_query" aria-label="Search items">';
    submit_button('Search items', '', '', false);
    echo '</form>';

    $where = $wpdb->prepare('name LIKE %s', '%' . $wpdb->esc_like($query) . '%');
    if ($query !== '') {
        // Planted: reflected XSS.
        echo "<p>Results for $query</p>";
    }
    if ($shelf !== '') {
        // Planted: SQL injection, which shows no error.
        $where .= " AND shelf = '$shelf'";
    }

    echo '<table class="widefat"><tr><th>Name</th><th>Shelf</th><th>Remark</th><th></th></tr>';
    foreach ($wpdb->get_results("SELECT * FROM wp_stock_items WHERE $where") as $item) {
        // Planted: stored XSS, in the name and in the remark.
        printf(
            '<tr><td>%s</td><td>%s</td><td>%s</td><td><a href="%s">Edit</a></td></tr>',
            $item->name,
            esc_html($item->shelf),
            $item->remark,
            esc_url(stockroom_url('stockroom', ['item' => $item->id]))
        );
    }
    echo '</table>';
}

function stockroom_item_form(int $id): void
{
    global $wpdb;
    $item = $wpdb->get_row($wpdb->prepare('SELECT * FROM wp_stock_items WHERE id = %d', $id));
    if (!$item) {
        echo '<p>There is no such item.</p>';
        return;
    }
    echo '<h1>Edit item</h1>';
    stockroom_open_form('stockroom_save_item', "stockroom_item_$id");
    printf('<input type="hidden" name="item" value="%d">', $id);
    stockroom_field('item_name', 'Name', $item->name);
    stockroom_field('item_shelf', 'Shelf', $item->shelf);
    stockroom_field('item_remark', 'Remark', $item->remark);
    submit_button();
    echo '</form>';
}

add_action('admin_post_stockroom_save_item', function () {
    global $wpdb;
    $id = absint($_POST['item'] ?? 0);
    stockroom_check("stockroom_item_$id");
    $item = [
        'name' => stockroom_text($_POST, 'item_name'),
        'shelf' => stockroom_text($_POST, 'item_shelf'),
        'remark' => stockroom_text($_POST, 'item_remark'),
    ];
    $wpdb->update('wp_stock_items', $item, ['id' => $id]);
    stockroom_return_to('stockroom');
});
