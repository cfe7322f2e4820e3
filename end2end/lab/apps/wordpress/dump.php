<?php
// Prints every table, with its primary key, as JSON. It loads none of WordPress, which a scan may have broken.

$db = new mysqli('localhost', 'wordpress', 'wordpress', 'wordpress', 0, getenv('LAB_RUN') . '/db.sock');
$db->set_charset('utf8mb4');

$tables = [];
foreach ($db->query('SHOW TABLES')->fetch_all() as [$name]) {
    $key = $db->query("SHOW KEYS FROM `$name` WHERE Key_name = 'PRIMARY'")->fetch_all(MYSQLI_ASSOC);
    $tables[$name] = [
        'key' => array_column($key, 'Column_name'),
        'rows' => $db->query("SELECT * FROM `$name`")->fetch_all(MYSQLI_ASSOC),
    ];
}
echo json_encode($tables, JSON_INVALID_UTF8_SUBSTITUTE | JSON_THROW_ON_ERROR);
