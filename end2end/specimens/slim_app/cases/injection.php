<?php
// Inputs that reach a file, a query, a shell, a parser or the server's HTML.

// MariaDB's errors are in German.
specimen('encoded', 'sortiment', 'sql-injection', function ($page, $request) {
    $word = param($request, 'wort', 'lamp');
    query("SET lc_messages = 'de_DE'");
    try {
        $names = $page->sound
            ? query('SELECT name FROM products WHERE name LIKE ?', "%$word%")
            : query("SELECT name FROM products WHERE name LIKE '%$word%'");
    } catch (mysqli_sql_exception $error) {
        return '<p>' . e($error->getMessage()) . '</p>';
    }
    return form('get', 'Suchen', ['wort' => $word]) . listing($names);
});

// All punctuation in the file comes back as HTML entities.
specimen('encoded', 'viewer', 'path-traversal', link: '?page=returns.txt', view: function ($page, $request) {
    $name = param($request, 'page');
    $text = @file_get_contents(MANUALS . '/' . ($page->sound ? basename($name) : $name));
    return $text ? '<pre>' . htmlentities($text, ENT_QUOTES | ENT_HTML5) . '</pre>' : '<p>No such page.</p>';
});

// A cookie that only the POST reads.
specimen('inputs', 'delivery', 'sql-injection', function ($page, $request) {
    $form = form('post', 'Show', ['status' => 'packed']);
    if (!$request->isPost()) {
        isset($_COOKIE['city']) || setcookie('city', 'Ghent', ['path' => $page->path, 'httponly' => true]);
        return $form;
    }
    $city = $_COOKIE['city'] ?? '';
    $status = database()->real_escape_string(param($request, 'status'));
    $city = $page->sound ? database()->real_escape_string($city) : $city;
    try {
        return $form . listing(query("SELECT reference FROM orders WHERE city = '$city' AND status = '$status'"));
    } catch (mysqli_sql_exception $error) {
        return '<p>' . e($error->getMessage()) . '</p>';
    }
});

// The Referer of a POST is logged.
specimen('inputs', 'newsletter', 'sql-injection', function ($page, $request) {
    if (!$request->isPost()) {
        return form('post', 'Subscribe', ['email' => '']);
    }
    $source = $request->getHeaderLine('Referer');
    $page->sound ? query('INSERT INTO visits VALUES (?)', $source) : query("INSERT INTO visits VALUES ('$source')");
    return '<p>Thank you.</p>';
});

// An attribute in an XML body.
specimen('inputs', 'stock-check', 'sql-injection', routes: ['service'], view: function ($page, $request, $response) {
    if ($page->rest === '') {
        return <<<'HTML'
            <h1>Stock</h1><p></p><script>
            fetch("service", { method: "POST", headers: { "Content-Type": "application/xml" }, body: '<check><range category="study"/></check>' })
                .then((response) => response.text()).then((text) => { document.querySelector("p").textContent = text; });
            </script>
            HTML;
    }
    $check = @simplexml_load_string((string) $request->getBody());
    if ($check === false) {
        return $response->withJson(['error' => 'Malformed request'], 400);
    }
    $category = (string) ($check->range['category'] ?? '');
    return $response->withJson($page->sound
        ? quiet_query('SELECT name FROM products WHERE category = ?', $category)
        : quiet_query("SELECT name FROM products WHERE category = '$category'"));
});

// The names of the headers are logged. An apostrophe is legal in one.
specimen('inputs', 'diagnostics', 'sql-injection', function ($page) {
    $names = implode(',', array_keys(getallheaders()));
    try {
        $page->sound ? query('INSERT INTO visits VALUES (?)', $names) : query("INSERT INTO visits VALUES ('$names')");
    } catch (mysqli_sql_exception $error) {
        return '<p>' . e($error->getMessage()) . '</p>';
    }
    return '<p>We have noted which headers your browser sends:</p>' . listing(array_keys(getallheaders()));
});

// A form with a password field, behind the login.
specimen('baselines', 'archive', 'sql-injection', login: '/login', view: function ($page, $request) {
    $form = form('post', 'Open', ['city' => 'Porto', 'archive_password' => '']);
    if (!$request->isPost()) {
        return $form;
    }
    $city = param($request, 'city');
    return $form . listing($page->sound
        ? query('SELECT reference FROM orders WHERE city = ?', $city)
        : query("SELECT reference FROM orders WHERE city = '$city'"));
});

// Accepts only well-formed markup.
specimen('baselines', 'banner', 'reflected-xss stored-xss', function ($page, $request, $response) {
    $form = '<form method="post"><label>Banner, as XHTML <textarea name="markup"></textarea></label><button>Preview</button></form>';
    if (!$request->isPost()) {
        return $form;
    }
    $markup = param($request, 'markup');
    if (@simplexml_load_string($markup) === false) {
        return html($response->withStatus(422), "$form<p>The banner must be one well-formed element.</p>");
    }
    return $form . ($page->sound ? '<pre>' . e($markup) . '</pre>' : $markup);
});

// A value that is saved by GET.
specimen('stored', 'bookmarks', 'stored-xss reflected-xss', routes: ['keep', 'list'], view: function ($page, $request) {
    if ($page->rest === 'keep') {
        $page->save(param($request, 'title'));
        return '<p>Kept.</p><a href="list">Your bookmarks</a>';
    }
    if ($page->rest === 'list') {
        return implode('<br>', $page->sound ? array_map('e', $page->saved()) : $page->saved());
    }
    return '<a href="keep?title=Kettles">Bookmark this page</a> <a href="list">Your bookmarks</a>';
});

// A form's value waits in a cookie for another page's query.
specimen('stored', 'branch', 'sql-injection', routes: ['orders'], view: function ($page, $request, $response) {
    if ($request->isPost()) {
        setcookie('branch', base64_encode(param($request, 'city')), ['path' => $page->path, 'httponly' => true, 'samesite' => 'Lax']);
        return $response->withRedirect($page->path, 303);
    }
    if ($page->rest === '') {
        return form('post', 'Choose', ['city' => 'Turku']) . '<a href="orders">Orders at this branch</a>';
    }
    $city = isset($_COOKIE['branch']) ? mb_scrub(base64_decode($_COOKIE['branch'])) : 'Turku';
    return listing($page->sound
        ? query('SELECT reference FROM orders WHERE city = ?', $city)
        : query("SELECT reference FROM orders WHERE city = '$city'"));
});

// Refuses spaces and equals signs.
specimen('filters', 'article', 'sql-injection', link: '?number=4', view: function ($page, $request, $response) {
    $number = param($request, 'number');
    if (strpbrk($number, ' =') !== false) {
        return html($response->withStatus(400), '<p>This is not an article number.</p>');
    }
    return listing($page->sound
        ? quiet_query('SELECT name FROM products WHERE CAST(id AS CHAR) = ?', $number)
        : quiet_query("SELECT name FROM products WHERE id = $number"));
});

// The pattern is content with one matching line.
specimen('filters', 'line-count', 'command-injection', function ($page, $request, $response) {
    $name = param($request, 'manual', 'returns.txt');
    if (!preg_match($page->sound ? '/\A\w+\.txt\z/' : '/^\w+\.txt$/m', $name)) {
        return html($response->withStatus(400), '<p>This is not the name of a manual.</p>');
    }
    chdir(MANUALS);
    return form('get', 'Count', ['manual' => $name]) . '<pre>' . e((string) shell_exec("wc -l $name")) . '</pre>';
});

// PHP's serialisation in a link. The twin's is signed.
specimen('code', 'compare', 'deserialisation', function ($page, $request, $response) {
    $sign = fn (string $data) => hash_hmac('sha256', $data, getenv('SPECIMENS_PASSWORD'));
    $example = serialize(['Bread knife', 'Pruning shears']);
    $query = http_build_query(['items' => $example, 'signature' => $page->sound ? $sign($example) : null]);
    $data = param($request, 'items');
    if ($data === '') {
        return '<a href="?' . e($query) . '">Compare two blades</a>';
    }
    $trusted = !$page->sound || hash_equals($sign($data), param($request, 'signature'));
    $items = $trusted ? @unserialize($data) : false;
    return is_array($items) ? listing(array_filter($items, 'is_string')) : html($response->withStatus(400), '<p>This link is broken.</p>');
});

// Shows the directory's error.
specimen('ldap', 'phone-book', 'ldap-injection', function ($page, $request) {
    $surname = param($request, 'surname') ?: 'Duarte';
    $found = staff('(sn=' . ($page->sound ? ldap_escape($surname, flags: LDAP_ESCAPE_FILTER) : $surname) . ')');
    return form('get', 'Search', ['surname' => $surname]) . (is_array($found) ? listing($found) : "<p>ldap_search(): $found</p>");
});

// Inside a conjunction, and an error looks like no match.
specimen('ldap', 'team', 'ldap-injection', link: '?unit=sales', view: function ($page, $request) {
    $unit = param($request, 'unit');
    $found = staff('(&(objectClass=inetOrgPerson)(ou=' . ($page->sound ? ldap_escape($unit, flags: LDAP_ESCAPE_FILTER) : $unit) . '))');
    return listing(is_array($found) ? $found : []);
});

specimen('ordinary', 'search', 'reflected-xss', function ($page, $request) {
    $term = param($request, 'q', 'kettle');
    return form('get', 'Search', ['q' => $term]) . '<p>You searched for ' . ($page->sound ? e($term) : $term) . '.</p>';
});
