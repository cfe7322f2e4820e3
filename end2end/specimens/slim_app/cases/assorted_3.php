<?php // Mistakes of every kind, in other contexts than those of the files beside this one.

// A column's name in backticks is escaped as if it were a string, and the errors are in Russian.
specimen('encoded', 'prays', 'sql-injection', link: '?kolonka=name', view: function ($page, $request) {
    database()->set_charset('utf8mb4');
    query("SET lc_messages = 'ru_RU'");
    $column = param($request, 'kolonka', 'name');
    if ($page->sound && !in_array($column, ['name', 'price'], true)) {
        return '<p lang="ru" class="error">Ошибка в запросе: такой сортировки нет.</p>';
    }
    try {
        $names = query('SELECT name FROM products ORDER BY `' . database()->real_escape_string($column) . '` LIMIT 10');
    } catch (mysqli_sql_exception $error) {
        return '<p lang="ru" class="error">Ошибка в запросе: ' . e(mb_scrub($error->getMessage())) . '</p>';
    }
    return '<h1 lang="ru">Прайс-лист</h1><a href="?kolonka=price">По цене</a>' . listing($names);
});

// The bare query is kept in storage, and a later click shows it as HTML.
specimen('dom', 'parrainage', 'dom-xss stored-xss', link: '?MARTA24', view: function ($page) {
    $show = $page->sound ? 'append("Code de parrainage : " + code)' : 'insertAdjacentHTML("beforeend", "Code de parrainage : <b>" + code + "</b>")';
    return <<<HTML
        <h1 lang="fr">Bienvenue</h1><button type="button">Voir mon avantage</button><p></p><script>
        const key = "parrain:" + location.pathname;
        if (location.search.length > 1) sessionStorage[key] = decodeURIComponent(location.search.slice(1));
        document.querySelector("button").addEventListener("click", () => {
            const code = sessionStorage[key];
            if (code) document.querySelector("p").$show;
        });
        </script>
        HTML;
});

// A router's parser refuses `__proto__`, and forgets the way through `constructor`.
specimen('templates', 'lookbook', 'prototype-pollution', link: '#/looks?filter[season]=autumn', view: function ($page) {
    $refused = $page->sound ? 'typeof node !== "object" || part in Object.prototype' : 'part === "__proto__"';
    return <<<HTML
        <h1>Lookbook</h1><a href="#/looks?filter[season]=spring">Spring</a><p></p><script>
        function put(node, [part, ...below], value) {
            if ($refused) return;
            if (below.length) put(node[part] || (node[part] = {}), below, value);
            else node[part] = value;
        }
        function route() {
            const state = {};
            for (const pair of (location.hash.split("?")[1] || "").split("&").filter(Boolean)) {
                const [name, value] = pair.split("=").map(decodeURIComponent);
                put(state, name.split(/[\\[\\]]+/).filter(Boolean), value);
            }
            document.querySelector("p").textContent = "Looks for " + (state.filter?.season ?? "all year");
        }
        addEventListener("hashchange", route);
        route();
        </script>
        HTML;
});

// The quantities are made numbers, and the keys in the fields' names are not.
specimen('inputs', 'offerte', 'sql-injection', function ($page, $request, $response) {
    $form = <<<'HTML'
        <form lang="nl"><label>Ketels <input type="number" name="aantal[1]" value="1"></label>
        <label>Gieters <input type="number" name="aantal[3]" value="2"></label><button>Bereken</button></form>
        HTML;
    $total = 0;
    foreach ((array) $request->getQueryParam('aantal', []) as $id => $quantity) {
        try {
            $prices = query('SELECT price FROM products WHERE id = ' . ($page->sound ? (int) $id : $id));
        } catch (mysqli_sql_exception $error) {
            return html($response->withStatus(500), '<p lang="nl">Databasefout: ' . e($error->getMessage()) . '</p>');
        }
        $total += (int) $quantity * (int) ($prices[0] ?? 0);
    }
    return "$form<p lang=\"nl\">Totaal: $total euro</p>";
});

// An upload's name is escaped, and its claimed type goes into the same insert as it is.
specimen('inputs', 'damage-report', 'sql-injection', function ($page, $request) {
    $form = <<<'HTML'
        <form method="post" enctype="multipart/form-data"><h1>New damage report</h1>
        <label>Photo <input type="file" name="evidence" required></label><button>Add the report</button></form>
        HTML;
    $upload = $request->getUploadedFiles()['evidence'] ?? null;
    if (!is_object($upload) || $upload->getError() !== UPLOAD_ERR_OK) {
        return $form;
    }
    $name = database()->real_escape_string(mb_scrub((string) $upload->getClientFilename()));
    $type = mb_scrub((string) $upload->getClientMediaType());
    $type = $page->sound ? database()->real_escape_string($type) : $type;
    try {
        query("INSERT INTO visits VALUES (CONCAT_WS(' ', '$name', '$type', {$upload->getSize()}))");
    } catch (mysqli_sql_exception $error) {
        return '<p>The report was not saved.</p><!-- ' . e($error->getMessage()) . ' -->';
    }
    return '<p>Thank you. We will look at the photo.</p>';
});

// Takes only a well-formed enquiry, and the text of one of its elements reaches a query.
specimen('baselines', 'edi-console', 'sql-injection', function ($page, $request, $response) {
    $text = param($request, 'message', "<StatusEnquiry>\n  <Buyer>Veld</Buyer>\n  <Order>KT-2077</Order>\n</StatusEnquiry>");
    $form = '<form method="post"><label>Enquiry <textarea name="message">' . e($text) . '</textarea></label><button>Search</button></form>';
    if (!$request->isPost()) {
        return $form;
    }
    $enquiry = @simplexml_load_string($text, options: LIBXML_NONET);
    if ($enquiry === false || !isset($enquiry->Order)) {
        return html($response->withStatus(422), "$form<p>The message must be XML, with an Order.</p>");
    }
    $order = trim((string) $enquiry->Order);
    return $form . listing($page->sound
        ? quiet_query('SELECT status FROM orders WHERE reference = ?', $order)
        : quiet_query("SELECT status FROM orders WHERE reference = '$order'"));
});

// A new notice names its small print, which is read when the notice is opened.
specimen('stored', 'notice-board', 'path-traversal', routes: ['notices/{number:[0-9]+}'], view: function ($page, $request, $response) {
    $notices = [['Autumn sale', 'returns.txt'], ...array_map('json_decode', $page->saved())];
    if ($page->rest !== '') {
        [$heading, $name] = $notices[(int) basename($page->rest)] ?? [null, null];
        if ($heading === null) {
            return $response->withStatus(404);
        }
        $file = MANUALS . '/' . ($page->sound ? basename($name) : $name);
        return '<h1>' . e($heading) . '</h1><small>' . (is_file($file) ? e((string) @file_get_contents($file)) : '') . '</small>';
    }
    if ($request->isPost()) {
        $page->save(json_encode([mb_scrub(param($request, 'heading')), mb_scrub(param($request, 'small_print'))]));
        return $response->withRedirect("{$page->path}notices/" . count($notices), 303);
    }
    $links = '';
    foreach (array_slice($notices, -30, preserve_keys: true) as $number => [$heading]) {
        $links .= "<li><a href=\"notices/$number\">Notice: " . e($heading) . '</a></li>';
    }
    return <<<HTML
        <ul>$links</ul><form method="post"><label>Heading <input name="heading"></label>
        <label>Small print <select name="small_print"><option value="returns.txt">Returns</option>
        <option value="deliveries.txt">Deliveries</option></select></label><button>Add a notice</button></form>
        HTML;
});

// Decodes a second time, after escaping for SQL. The twin does so before.
specimen('filters', 'varos', 'sql-injection', link: '?telepules=Porto', view: function ($page, $request) {
    $town = param($request, 'telepules');
    $town = $page->sound ? database()->real_escape_string(urldecode($town)) : urldecode(database()->real_escape_string($town));
    try {
        return '<h1 lang="hu">Úton lévő csomagok</h1>' . listing(query("SELECT reference FROM orders WHERE city = '$town'"));
    } catch (mysqli_sql_exception $error) {
        return '<p lang="hu">Adatbázishiba' . ($page->sound ? '.' : ': ' . e($error->getMessage())) . '</p>';
    }
});

// A login's name is escaped as for a DN, which leaves a filter's own characters. Only yes or no comes back.
specimen('ldap', 'staff-discount', 'ldap-injection', routes: ['eligible'], view: function ($page, $request, $response) {
    if ($page->rest === '') {
        return '<form action="eligible"><label>Staff account <input name="account" value="jbrandt"></label><button>Check</button></form>';
    }
    $account = ldap_escape(param($request, 'account'), flags: $page->sound ? LDAP_ESCAPE_FILTER : LDAP_ESCAPE_DN);
    $found = staff("(&(uid=$account)(|(ou=sales)(ou=warehouse)))");
    return $response->withJson(['eligible' => is_array($found) && $found !== []]);
});

// A serialised object in a cookie, in Base64, and a broken one is ignored. The twin's is JSON.
specimen('code', 'display-options', 'deserialisation', function ($page, $request) {
    $options = (object) ['perPage' => 4, 'currency' => 'EUR'];
    $cookie = $request->getCookieParam('display');
    if (is_string($cookie)) {
        try {
            $given = $page->sound ? json_decode(base64_decode($cookie)) : @unserialize(base64_decode($cookie));
            $options->perPage = max(1, min(6, (int) ($given->perPage ?? 4)));
        } catch (Throwable) {
            // The defaults will do.
        }
    } else {
        $value = base64_encode($page->sound ? json_encode($options) : serialize($options));
        setcookie('display', $value, ['path' => $page->path, 'httponly' => true, 'samesite' => 'Lax']);
    }
    return '<h1>New in</h1>' . listing(query("SELECT name FROM products LIMIT $options->perPage")) . '<a href="./">Refresh</a>';
});

// A header bar for sister sites gets the visitor's details as JSONP. The twin's JSONP has only the opening hours.
specimen('data', 'top-bar', 'jsonp', routes: ['whoami'], login: '/login', view: function ($page, $request, $response) {
    if ($page->rest === '') {
        return <<<'HTML'
            <p></p><script>var Bar = { draw: function (data) { document.querySelector("p").textContent = data.greeting; } };</script>
            <script async src="whoami?site=shop&amp;jsoncallback=Bar.draw"></script>
            HTML;
    }
    $function = param($request, 'jsoncallback');
    if (!preg_match('/\A[A-Za-z_$][\w$.]{0,60}\z/', $function)) {
        return $response->withJson(['error' => 'A callback is required'], 400);
    }
    $data = $page->sound ? ['greeting' => 'Open from 9 to 18'] : ['greeting' => 'Hello, Marta', 'account' => customers()[0]];
    return $response->withHeader('Content-Type', 'text/javascript')
        ->write("typeof $function === 'function' && $function(" . json_encode($data) . ');');
});

// One script serves the shop and its back office, and the dispatcher guards only one of the office's actions.
specimen('admin', 'verwaltung', 'admin-data missing-authentication', routes: ['app', 'admin/ajax'], view: function ($page, $request, $response) {
    if ($page->rest === '') {
        return '<h1 lang="de">Filiale Mitte</h1><p></p><script src="app"></script>';
    }
    if ($page->rest === 'app') {
        return $response->withHeader('Content-Type', 'text/javascript')->write(<<<'JS'
            const api = {
                zeiten: () => fetch("admin/ajax?action=hours"),
                benutzer: () => fetch("admin/ajax?action=list_users"),
                umsatz: () => fetch("admin/ajax?action=turnover"),
            };
            api.zeiten().then((it) => it.json()).then((it) => document.querySelector("p").append(it.heute));
            JS);
    }
    $action = param($request, 'action');
    if (($page->sound ? $action !== 'hours' : $action === 'turnover') && !isset($_SESSION['user'])) {
        return $response->withJson(['fehler' => 'Nicht angemeldet'], 401);
    }
    return match ($action) {
        'hours' => $response->withJson(['heute' => '9 bis 18 Uhr']),
        'list_users' => $response->withJson(['recordsTotal' => count(customers()), 'data' => customers()]),
        'turnover' => $response->withJson(['monat' => 18_400]),
        default => $response->withJson(['fehler' => 'Unbekannte Aktion'], 404),
    };
});
