<?php
// Adds the users, pages with a history, a picture and the plugin's records.

define('DOKU_INC', getenv('LAB_SITE') . '/www/');
define('NOSESSION', true);
require DOKU_INC . 'inc/init.php';

$users = new auth_plugin_authplain();
$users->createUser(getenv('LAB_ADMIN'), getenv('LAB_ADMIN_PASSWORD'), 'admin', 'admin@lab.example', ['admin', 'user']);
$users->createUser(getenv('LAB_EDITOR'), getenv('LAB_EDITOR_PASSWORD'), 'editor', 'editor@lab.example', ['user']);
$_SERVER['REMOTE_USER'] = getenv('LAB_EDITOR');

$picture = imagecreatetruecolor(64, 64);
io_makeFileDir(mediaFN('werkstatt:plan.png'));
imagepng($picture, mediaFN('werkstatt:plan.png'));

$pages = [
    'start' => "====== Werkstatt ======\n\n  * [[werkstatt:maschinen]]\n  * [[werkstatt:zeiten]]\n  * [[intern:preise]]\n",
    'werkstatt:maschinen' => "====== Maschinen ======\n\n{{werkstatt:plan.png}}\n\n===== Säge =====\n\nNur mit Schutzbrille.\n",
    'werkstatt:zeiten' => "====== Öffnungszeiten ======\n\nMontag bis Freitag, 9 bis 17 Uhr.\n",
    'intern:preise' => "====== Preise ======\n\n^ Möbel ^ Preis ^\n| Tisch | 400 |\n| Stuhl | 90 |\n",
];
foreach ($pages as $id => $text) {
    saveWikiText($id, $text, 'angelegt');
}
// A revision is named for its second.
sleep(1);
saveWikiText('werkstatt:zeiten', str_replace('17 Uhr', '18 Uhr', $pages['werkstatt:zeiten']), 'länger geöffnet');

$store = plugin_load('helper', 'lager');
$store->add('artikel', ['bezeichnung' => 'Scharniere', 'regal' => 'oben', 'bemerkung' => '']);
$store->add('artikel', ['bezeichnung' => 'Holzleim', 'regal' => 'unten', 'bemerkung' => '']);
$store->add('lieferanten', ['firma' => 'Sägewerk', 'ort' => 'Oberdorf']);
$store->add('lieferanten', ['firma' => 'Eisenwaren', 'ort' => 'Altstadt']);
$store->add('notizen', ['notiz' => 'Das Öl kommt am Montag.']);
