<?php
// Handovers, which can be added and never deleted, and manuals, which can only be read.

defined('ABSPATH') || exit;

function stockroom_handovers_page(): void
{
    global $wpdb;
    echo '<div class="wrap"><h1>Handovers</h1>';
    $note = stockroom_text($_POST, 'handover');
    if ($note !== '') {
        stockroom_check('stockroom_handover');
        // Planted: SQL injection, which shows the database's error.
        if ($wpdb->query("INSERT INTO wp_stock_handovers (note) VALUES ('$note')") === false) {
            printf('<div class="notice notice-error"><p>%s</p></div>', esc_html($wpdb->last_error));
        }
    }
    echo '<ul>';
    foreach ($wpdb->get_col('SELECT note FROM wp_stock_handovers ORDER BY id DESC') as $stored) {
        printf('<li>%s</li>', esc_html($stored));
    }
    echo '</ul><form method="post">';
    wp_nonce_field('stockroom_handover');
    echo '<p><label>For the next shift <textarea name="handover"></textarea></label></p>';
    submit_button('Add note');
    echo '</form></div>';
}

function stockroom_manuals_page(): void
{
    echo '<div class="wrap"><h1>Manuals</h1><ul>';
    foreach (glob(__DIR__ . '/manuals/*.txt') as $file) {
        $url = stockroom_url('stockroom-manuals', ['manual' => basename($file)]);
        printf('<li><a href="%s">%s</a></li>', esc_url($url), esc_html(basename($file, '.txt')));
    }
    echo '</ul>';
    $manual = stockroom_text($_GET, 'manual');
    if ($manual !== '') {
        // Planted: path traversal.
        $file = __DIR__ . "/manuals/$manual";
        printf('<pre>%s</pre>', is_file($file) ? esc_html(file_get_contents($file)) : 'There is no such manual.');
    }
    echo '</div>';
}
