<?php
// Mistakes of every kind, in other contexts than those of the files beside this one.

// MariaDB's errors are in Japanese, as escapes in JSON.
specimen('encoded', 'kakaku', 'sql-injection', routes: ['api/items'], view: function ($page, $request, $response) {
    if ($page->rest === '') {
        return <<<'HTML'
            <h1 lang="ja">価格で探す</h1><p></p><script>
            fetch("api/items?max=40&order=desc").then((it) => it.json()).then((it) => document.querySelector("p").append(it.items));
            </script>
            HTML;
    }
    $limit = (int) param($request, 'max', '100');
    $order = param($request, 'order', 'asc');
    if ($page->sound && !in_array($order, ['asc', 'desc'], true)) {
        return $response->withJson(['ok' => false, 'message' => '並び順の構文エラーです。'], 400);
    }
    database()->set_charset('utf8mb4');
    query("SET lc_messages = 'ja_JP'");
    try {
        return $response->withJson(['ok' => true, 'items' => query("SELECT name FROM products WHERE price <= $limit ORDER BY price $order")]);
    } catch (mysqli_sql_exception $error) {
        return $response->withJson(['ok' => false, 'message' => mb_scrub($error->getMessage())], 400);
    }
});

// An insert whose page is always the same, so only time tells.
specimen('encoded', 'avise-me', 'sql-injection', function ($page, $request) {
    if (!$request->isPost()) {
        return <<<'HTML'
            <form method="post" lang="pt"><h1>Avise-me quando chegar</h1>
            <label>E-mail <input type="email" name="email" required></label>
            <label>Produto <input name="produto"></label><button>Enviar</button></form>
            HTML;
    }
    $email = param($request, 'email');
    if (!filter_var($email, FILTER_VALIDATE_EMAIL)) {
        return '<p lang="pt">Indique um e-mail válido.</p>';
    }
    $email = database()->real_escape_string($email);
    $product = $page->sound ? database()->real_escape_string(param($request, 'produto')) : param($request, 'produto');
    quiet_query("INSERT INTO visits (source) VALUES (CONCAT('$email', ': ', '$product'))");
    return '<p lang="pt">Obrigado. Entraremos em contacto.</p>';
});

// A part of the fragment is written into a button's handler.
specimen('dom', 'sizes', 'dom-xss', link: '#!/aprons?size=M', view: function ($page) {
    $argument = $page->sound ? 'JSON.stringify(size)' : '"\'" + size + "\'"';
    return <<<HTML
        <h1>Aprons</h1><button type="button" id="stock">Is it in stock?</button><p></p><script>
        function showStock(size) { document.querySelector("p").textContent = "Size " + size + " is in stock."; }
        const size = new URLSearchParams(location.hash.split("?")[1]).get("size") || "L";
        document.getElementById("stock").setAttribute("onclick", "showStock(" + $argument + ")");
        </script>
        HTML;
});

// A switch for developers is kept in storage, and chooses where a script comes from.
specimen('dom', 'configurator', 'dom-destination dom-xss', routes: ['assets/parts'], view: function ($page, $request, $response) {
    if ($page->rest !== '') {
        return $response->withHeader('Content-Type', 'text/javascript')->write('document.querySelector("p").textContent = "12 parts";');
    }
    $base = $page->sound ? '["assets", "assets-next"].find((it) => it === kept)' : 'kept';
    return <<<HTML
        <h1>Build your shelf</h1><p></p><script type="module">
        const key = "assetBase:" + location.pathname;
        const parameters = new URLSearchParams(location.search);
        if (parameters.has("assetBase")) sessionStorage.setItem(key, parameters.get("assetBase"));
        const kept = sessionStorage.getItem(key);
        import(new URL(($base || "assets") + "/parts", location.href).href);
        </script>
        HTML;
});

// The Referer is escaped for double quotes, and stands in single ones.
specimen('inputs', 'zwroty', 'reflected-xss', function ($page, $request) {
    $from = $request->getHeaderLine('Referer');
    $back = preg_match('~\Ahttps?://~', $from) ? htmlspecialchars($from, $page->sound ? ENT_QUOTES : ENT_COMPAT) : './';
    return "<div lang='pl'><h1>Zwroty</h1><p>Na zwrot masz trzydzieści dni.</p><a class='back' href='$back'>Wróć</a></div>";
});

// A cookie names the file that a panel shows.
specimen('inputs', 'pinned-help', 'path-traversal', function ($page, $request) {
    $name = $request->getCookieParam('help_panel');
    if (!is_string($name)) {
        $name = 'deliveries.txt';
        setcookie('help_panel', $name, ['path' => $page->path, 'httponly' => true, 'samesite' => 'Lax']);
    }
    $file = str_contains($name, "\0") ? false : realpath(MANUALS . "/$name");
    $allowed = $file && is_file($file) && (!$page->sound || dirname($file) === realpath(MANUALS));
    return '<h1>Checkout</h1><details open><summary>Help</summary>' . ($allowed ? e((string) @file_get_contents($file)) : 'Ask at the counter.') . '</details>';
});

// An upload keeps its name, which a command then has in double quotes.
specimen('inputs', 'price-list', 'command-injection', function ($page, $request) {
    $form = '<form method="post" enctype="multipart/form-data"><input type="file" name="list"><button>Upload</button></form>';
    $upload = $request->getUploadedFiles()['list'] ?? null;
    if (!is_object($upload) || $upload->getError() !== UPLOAD_ERR_OK) {
        return $form;
    }
    $file = $page->folder() . bin2hex(random_bytes(4)) . '-' . substr(basename($upload->getClientFilename()), 0, 200);
    $upload->moveTo($file);
    $rows = shell_exec('wc -l < ' . ($page->sound ? escapeshellarg($file) : "\"$file\""));
    unlink($file);
    return "$form<p>Rows received: " . e(trim((string) $rows)) . '</p>';
});

// A header that the page's script takes from a meta element reaches a filter.
specimen('ldap', 'on-duty', 'ldap-injection', routes: ['people'], view: function ($page, $request, $response) {
    if ($page->rest === '') {
        return <<<'HTML'
            <meta name="org-unit" content="warehouse"><h1>On duty</h1><p></p><script>
            const headers = new Headers({ Accept: "application/json" });
            headers.set("X-Org-Unit", document.querySelector("meta[name=org-unit]").content);
            fetch("people", { headers }).then((it) => it.json()).then((it) => document.querySelector("p").append(it.people));
            </script>
            HTML;
    }
    $unit = $request->getHeaderLine('X-Org-Unit');
    $found = staff('(&(ou=' . ($page->sound ? ldap_escape($unit, flags: LDAP_ESCAPE_FILTER) : $unit) . ')(uid=*)(!(ou=former)))');
    return is_array($found) ? $response->withJson(['people' => $found]) : $response->withJson(['error' => 'directory_unavailable'], 502);
});

// Takes only a document of the example's kind, and shows one element of it.
specimen('baselines', 'walk', 'xml-entities', function ($page, $request, $response) {
    $example = "<?xml version=\"1.0\"?>\n<gpx version=\"1.1\"><wpt lat=\"51.05\" lon=\"3.72\"><name>Corner shop</name></wpt></gpx>";
    $text = param($request, 'gpx', $example);
    $form = '<form method="post"><label>Waypoints <textarea name="gpx">' . e($text) . '</textarea></label><button>Preview</button></form>';
    if (!$request->isPost()) {
        return $form;
    }
    $gpx = @simplexml_load_string($text, options: $page->sound ? LIBXML_NONET : LIBXML_NOENT);
    if ($gpx === false || $gpx->getName() !== 'gpx' || !isset($gpx->wpt->name)) {
        return html($response->withStatus(422), "$form<p>This is not GPX with a named waypoint.</p>");
    }
    return "$form<p>Your walk starts at " . e((string) $gpx->wpt->name) . '.</p>';
});

// Only a few tags are kept, but with their attributes.
specimen('stored', 'bacheca', 'stored-xss reflected-xss', routes: ['annunci'], view: function ($page, $request, $response) {
    if ($page->rest !== '') {
        $clean = fn (string $text) => $page->sound
            ? preg_replace('~&lt;(/?[biu])&gt;~', '<$1>', e(strip_tags($text, '<b><i><u><a>')))
            : strip_tags($text, '<b><i><u><a>');
        return '<h1 lang="it">Annunci</h1>' . implode(array_map(fn ($it) => "<article>{$clean($it)}</article>", array_slice($page->saved(), -200)));
    }
    if ($request->isPost()) {
        $page->save(param($request, 'testo'));
        return $response->withRedirect("{$page->path}annunci", 303);
    }
    return <<<'HTML'
        <form method="post" lang="it"><label>Nuovo annuncio <textarea name="testo"></textarea></label>
        <small>Sono ammessi grassetto e corsivo.</small><button>Aggiungi</button></form><a href="annunci">Tutti gli annunci</a>
        HTML;
});

// Wants one slash at the start, and forgets that browsers take a backslash for the second.
specimen('filters', 'currency', 'open-redirect', routes: ['switch'], view: function ($page, $request, $response) {
    if ($page->rest === '') {
        return '<h1>Prices</h1><a href="switch?show=GBP&amp;back=' . urlencode($page->path) . '">In pounds</a>';
    }
    $back = param($request, 'back');
    $isLocal = preg_match($page->sound ? '~\A/(?![/\\\\])[!-\~]*\z~' : '~\A/(?!/)[!-\~]*\z~', $back);
    return $response->withRedirect($isLocal ? $back : $page->path);
});

// The session is a parameter of the path, as the Java application before this one had it.
specimen('origin', 'repairs', 'session-in-url', routes: ['status', 'status;jsessionid={id:[0-9A-F]+}'], view: function ($page) {
    $inPath = $page->sound ? null : explode('=', $page->rest)[1] ?? null;
    $id = $inPath ?? $_COOKIE['JSESSIONID'] ?? '';
    $known = in_array($id, $page->saved(), true);
    if (!$known) {
        $id = strtoupper(bin2hex(random_bytes(16)));
        $page->save($id);
        setcookie('JSESSIONID', $id, ['path' => $page->path, 'httponly' => true, 'samesite' => 'Lax']);
    }
    if ($page->rest !== '') {
        return $known ? '<p>Your kettle is being repaired.</p>' : '<p>You have no repairs with us.</p>';
    }
    $suffix = $page->sound ? '?job=' . strtoupper(md5('kettle')) : ";jsessionid=$id";
    return "<h1>Repairs</h1><a href=\"status$suffix\">How is my repair going?</a>";
});
