<?php
// Mistakes of every kind, in other contexts than those of the files beside this one.

// An insert, whose errors are in French.
specimen('encoded', 'sondage', 'sql-injection', function ($page, $request) {
    if (!$request->isPost()) {
        return form('post', 'Envoyer', ['origine' => 'radio']);
    }
    $source = param($request, 'origine');
    query("SET lc_messages = 'fr_FR'");
    try {
        $page->sound ? query('INSERT INTO visits VALUES (?)', $source) : query("INSERT INTO visits VALUES (\"$source\")");
    } catch (mysqli_sql_exception $error) {
        return '<p>' . e($error->getMessage()) . '</p>';
    }
    return '<p>Merci.</p>';
});

// A route in the fragment, rendered after a click.
specimen('dom', 'share', 'dom-xss', link: '#/lists/wedding', view: function ($page) {
    $name = $page->sound ? 'encodeURIComponent(name)' : 'name';
    return <<<HTML
        <h1>Gift list</h1><button type="button" onclick="share()">Share</button><div id="box"></div><script>
        function share() {
            const name = decodeURIComponent(location.hash.split("/").slice(2).join("/"));
            document.getElementById("box").outerHTML = '<input id="box" readonly value="' + $name + '">';
        }
        </script>
        HTML;
});

// An upload's name reaches a query.
specimen('inputs', 'product-photo', 'sql-injection', function ($page, $request) {
    $form = '<form method="post" enctype="multipart/form-data"><input type="file" name="photo"><button>Match</button></form>';
    $upload = $request->getUploadedFiles()['photo'] ?? null;
    if (!is_object($upload)) {
        return $form;
    }
    $name = (string) $upload->getClientFilename();
    try {
        return $form . listing($page->sound
            ? query("SELECT name FROM products WHERE CONCAT(id, '.jpg') = ?", $name)
            : query("SELECT name FROM products WHERE CONCAT(id, '.jpg') = '$name'"));
    } catch (mysqli_sql_exception $error) {
        return '<p>' . e($error->getMessage()) . '</p>';
    }
});

// A POST that searches, with two conditions that must both hold.
specimen('baselines', 'order-status', 'sql-injection', function ($page, $request) {
    $form = '<form method="post"><input name="order" value="KT-2102"><select name="town"><option>Turku</option><option>Ghent</option></select><button>Submit</button></form>';
    if (!$request->isPost()) {
        return $form;
    }
    $order = database()->real_escape_string(param($request, 'order'));
    $town = $page->sound ? database()->real_escape_string(param($request, 'town')) : param($request, 'town');
    return $form . listing(quiet_query("SELECT status FROM orders WHERE (city = '$town') AND reference = '$order' LIMIT 1"));
});

// Removes `../` once.
specimen('filters', 'terms', 'path-traversal', link: '?section=deliveries.txt', view: function ($page, $request) {
    $name = str_replace('../', '', param($request, 'section'));
    $text = $page->sound && str_contains($name, '/') ? false : @file_get_contents(MANUALS . "/$name");
    return $text ? nl2br(e($text)) : '<p>There is no such section.</p>';
});

// Evaluated as a statement, with its output thrown away.
specimen('code', 'postage', 'code-injection', function ($page, $request) {
    $weight = param($request, 'weight', '2');
    ob_start();
    try {
        $page->sound ? $grams = (float) $weight * 1000 : eval("\$grams = $weight * 1000;");
    } catch (Throwable) {
        // The rate is flat, whatever the weight.
    }
    ob_end_clean();
    return form('get', 'Calculate', ['weight' => $weight]) . '<p>Postage is 5 EUR.</p>';
});

// In a disjunction with wildcards, from a POST.
specimen('ldap', 'colleagues', 'ldap-injection', function ($page, $request) {
    $who = param($request, 'who') ?: 'Kos';
    $value = $page->sound ? ldap_escape($who, flags: LDAP_ESCAPE_FILTER) : $who;
    $found = staff("(|(uid=$value)(sn=$value*))");
    return form('post', 'Find', ['who' => $who]) . (is_array($found) ? listing($found) : '<p>The directory is not available.</p>');
});

// JSONP for those who ask, which the page itself does not.
specimen('data', 'address-book', 'jsonp', routes: ['me'], login: '/login', view: function ($page, $request, $response) {
    if ($page->rest === '') {
        return '<p></p><script>fetch("me").then((it) => it.json()).then((me) => document.querySelector("p").append(me.phone));</script>';
    }
    $function = param($request, 'jsonp', param($request, 'callback'));
    if ($page->sound || !preg_match('/\A[\w.]+\z/', $function)) {
        return $response->withJson(customers()[0]);
    }
    return $response->withHeader('Content-Type', 'application/javascript')->write("$function(" . json_encode(customers()[0]) . ');');
});

// A hash of a counter.
specimen('origin', 'reservations', 'predictable-session', function ($page) {
    if (in_array($_COOKIE['SESSID'] ?? '', $page->saved(), true)) {
        return '<p>Your table is held.</p>';
    }
    $id = md5($page->sound ? random_bytes(16) : (string) (count($page->saved()) + 1));
    $page->save($id);
    setcookie('SESSID', $id, ['path' => $page->path, 'httponly' => true, 'samesite' => 'Lax']);
    return '<p>We are holding a table for you.</p>';
});

// The response to a form allows any origin, and the page does not.
specimen('origin', 'statement', 'cors', login: '/login', routes: ['lines'], view: function ($page, $request, $response) {
    if (!$request->isPost()) {
        return '<form method="post" action="lines"><input name="month" value="March"><button>Show</button></form>';
    }
    $origin = $request->getHeaderLine('Origin');
    if ($origin !== '' && !$page->sound) {
        $response = $response->withHeader('Access-Control-Allow-Origin', $origin)->withHeader('Access-Control-Allow-Credentials', 'true');
    }
    return $response->withJson(['holder' => customers()[0], 'balance' => 42]);
});

specimen('ordinary', 'letter', 'template-injection', function ($page, $request) {
    require_once 'Twig/autoload.php';
    $twig = new Twig\Environment(new Twig\Loader\ArrayLoader());
    $opening = param($request, 'opening', 'Dear');
    $template = $twig->createTemplate('<p>' . ($page->sound ? '{{ opening }}' : e($opening)) . ' {{ name }},</p>');
    return form('get', 'Preview', ['opening' => $opening]) . $template->render(['opening' => $opening, 'name' => 'Jonas']);
});
