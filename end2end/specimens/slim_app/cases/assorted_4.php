<?php
// Mistakes of every kind, as they typically occur.

function storefront($page, $response, string $language, string $title, string $body)
{
    [$name, $home, $note] = [
        'de' => ['Ladenzeile', 'Startseite', 'Versandkostenfrei ab 50 Euro'],
        'en' => ['Quayside Supplies', 'Home', 'A family business since 1974'],
        'fr' => ['Le Comptoir', 'Accueil', 'Ouvert du lundi au samedi'],
        'it' => ['Ferramenta Riva', 'Pagina iniziale', 'Spedizioni in tutta Italia'],
        'nl' => ['De Hoekwinkel', 'Beginpagina', 'Op zondag gesloten'],
        'pl' => ['Czytelnia Miejska', 'Strona główna', 'Czynne od poniedziałku do piątku'],
    ][$language];
    return $response->write(<<<HTML
        <!doctype html><html lang="$language"><head><meta charset="utf-8">
        <meta name="viewport" content="width=device-width, initial-scale=1"><title>$title | $name</title></head>
        <body><header><strong>$name</strong><nav><a href="$page->path">$home</a></nav></header>
        <main><h1>$title</h1>$body</main><footer><p>$note</p></footer></body></html>
        HTML);
}

function is_member($request, string $nameField, string $passwordField): bool
{
    $given = [param($request, $nameField), param($request, $passwordField)];
    return $request->isPost() && $given === [getenv('SPECIMENS_USERNAME'), getenv('SPECIMENS_PASSWORD')];
}

function session_file($page, mixed $id): string
{
    return $page->folder() . hash('sha256', is_string($id) ? $id : '');
}

// The last segment of the path, with MariaDB's errors in French.
specimen('sql', 'bon-de-commande', 'sql-injection', routes: ['suivi/{reference}'], view: function ($page, $request, $response) {
    if ($page->rest === '') {
        $links = array_map(fn ($it) => "<li><a href=\"suivi/$it\">Commande $it</a></li>", query('SELECT reference FROM orders'));
        return storefront($page, $response, 'fr', 'Vos commandes', '<ul>' . implode($links) . '</ul>');
    }
    $reference = rawurldecode(substr($page->rest, strlen('suivi/')));
    query("SET lc_messages = 'fr_FR'");
    try {
        $cities = $page->sound
            ? quiet_query('SELECT city FROM orders WHERE reference = ?', $reference)
            : query("SELECT city FROM orders WHERE reference = \"$reference\" LIMIT 1");
    } catch (mysqli_sql_exception $error) {
        return storefront($page, $response, 'fr', 'Suivi', '<p class="erreur">' . e($error->getMessage()) . '</p>');
    }
    return $cities
        ? storefront($page, $response, 'fr', 'Suivi', '<p>Livraison prévue à ' . e($cities[0]) . '.</p>')
        : storefront($page, $response->withStatus(404), 'fr', 'Suivi', '<p>Commande inconnue.</p>');
});

// A cookie is logged by a statement whose result and errors never show.
specimen('inputs', 'ricambi', 'sql-injection', function ($page, $request, $response) {
    $source = $_COOKIE['provenienza'] ?? null;
    if (!is_string($source)) {
        $response = $response->withHeader('Set-Cookie', "provenienza=diretto; Path=$page->path; HttpOnly; SameSite=Lax");
    } elseif ($page->sound) {
        quiet_query('INSERT INTO visits (source) VALUES (?)', $source);
    } else {
        quiet_query("INSERT INTO visits (source) VALUES ('$source')");
    }
    $body = '<nav><a href="?reparto=kitchen">Cucina</a> <a href="?reparto=garden">Giardino</a></nav>';
    $names = quiet_query('SELECT name FROM products WHERE category = ?', param($request, 'reparto', 'kitchen'));
    return storefront($page, $response, 'it', 'Ricambi', $body . ($names ? listing($names) : '<p>Nessun ricambio.</p>'));
});

// The name is escaped for the filter, but not the department, as that comes from a list. Errors are hidden.
specimen('search', 'annuaire', 'ldap-injection', function ($page, $request, $response) {
    $name = param($request, 'nom');
    $results = '';
    if ($request->isPost()) {
        $unit = param($request, 'service');
        $unit = $page->sound ? ldap_escape($unit, '', LDAP_ESCAPE_FILTER) : $unit;
        $start = ldap_escape($name, '', LDAP_ESCAPE_FILTER);
        $people = staff("(&(objectClass=inetOrgPerson)(ou=$unit)(sn=$start*))");
        $results = is_array($people) && $people ? listing($people) : '<p>Aucun collègue trouvé.</p>';
    }
    $form = '<form method="post"><label>Nom <input name="nom" value="' . e($name) . '"></label>
        <label>Service <select name="service"><option value="sales">Ventes</option>
        <option value="warehouse">Entrepôt</option><option value="accounts">Comptabilité</option></select></label>
        <button>Rechercher</button></form>';
    return storefront($page, $response, 'fr', 'Annuaire', $form . $results);
});

// An attribute of the XML that the page's script posts as a search.
specimen('inputs', 'feed-check', 'sql-injection', routes: ['search'], view: function ($page, $request, $response) {
    if ($page->rest === '') {
        return storefront($page, $response, 'en', 'Trade price list', <<<'HTML'
            <p>The garden range, as our trade feed lists it today.</p><ul id="items"></ul>
            <script>
            const body = '<?xml version="1.0"?><search><range code="garden" currency="EUR"/><limit>20</limit></search>';
            fetch("search", { method: "POST", headers: { "Content-Type": "application/xml" }, body })
              .then((response) => response.text())
              .then((text) => {
                for (const item of new DOMParser().parseFromString(text, "text/xml").querySelectorAll("item")) {
                  document.getElementById("items").appendChild(document.createElement("li")).append(item.textContent);
                }
              });
            </script>
            HTML);
    }
    $response = $response->withHeader('Content-Type', 'application/xml');
    $search = @simplexml_load_string((string) $request->getBody());
    if ($search === false || !isset($search->range['code'])) {
        return $response->withStatus(400)->write('<fault>The search is not valid.</fault>');
    }
    $code = (string) $search->range['code'];
    $limit = max(1, min(50, (int) $search->limit));
    try {
        $names = $page->sound
            ? quiet_query("SELECT name FROM products WHERE category = ? LIMIT $limit", $code)
            : query("SELECT name FROM products WHERE category = '$code' LIMIT $limit");
    } catch (mysqli_sql_exception) {
        return $response->withStatus(500)->write('<fault>The price list is not available.</fault>');
    }
    return $response->write('<items>' . implode(array_map(fn ($it) => '<item>' . e($it) . '</item>', $names)) . '</items>');
});

// The selection travels in links as a serialised array. The twin signs it.
specimen('state', 'vergleich', 'deserialisation', routes: ['tabelle'], view: function ($page, $request, $response) {
    $key = session_file($page, 'key');
    is_file($key) || file_put_contents($key, random_bytes(32), LOCK_EX);
    $sign = fn ($data) => hash_hmac('sha256', $data, file_get_contents($key));
    if ($page->rest === '') {
        $links = '';
        foreach (['Küche' => [1, 2], 'Garten' => [3, 4]] as $label => $ids) {
            $data = base64_encode(serialize(['artikel' => $ids, 'ansicht' => 'kurz']));
            $query = http_build_query(['auswahl' => $data] + ($page->sound ? ['sig' => $sign($data)] : []));
            $links .= '<li><a href="tabelle?' . e($query) . "\">$label im Vergleich</a></li>";
        }
        return storefront($page, $response, 'de', 'Produktvergleich', "<ul>$links</ul>");
    }
    $data = param($request, 'auswahl');
    try {
        $trusted = !$page->sound || hash_equals($sign($data), param($request, 'sig'));
        $selection = $trusted ? @unserialize(base64_decode($data)) : false;
    } catch (Throwable) {
        $selection = false;
    }
    if (!is_array($selection) || !is_array($selection['artikel'] ?? null)) {
        return storefront($page, $response, 'de', 'Produktvergleich', '<p>Ihre Auswahl ist leer.</p>');
    }
    $ids = implode(',', [0, ...array_map('intval', array_values(array_filter($selection['artikel'], 'is_int')))]);
    $rows = query("SELECT CONCAT(name, ': ', price, ' Euro') FROM products WHERE id IN ($ids)");
    return storefront($page, $response, 'de', 'Produktvergleich', listing($rows));
});

// The name of an uploaded file is kept, and listed as it was sent.
specimen('uploads', 'trouwalbum', 'stored-xss reflected-xss', function ($page, $request, $response) {
    $notice = '';
    if ($request->isPost()) {
        $name = $_FILES['foto']['name'] ?? null;
        if (is_string($name) && preg_match('/\.(jpe?g|png|gif)$/i', $name)) {
            $page->save($name);
            return $response->withRedirect($page->path, 303);
        }
        $notice = '<p role="alert">Kies een JPG-, PNG- of GIF-bestand.</p>';
    }
    $rows = array_map(fn ($it) => '<tr><td>' . ($page->sound ? e($it) : $it) . '</td><td>Wacht op goedkeuring</td></tr>', $page->saved());
    return storefront($page, $response, 'nl', 'Trouwalbum', $notice . '<form method="post" enctype="multipart/form-data">
        <label>Foto <input type="file" name="foto" accept=".jpg,.jpeg,.png,.gif" required></label>
        <button>Foto toevoegen</button></form><table><tr><th>Bestand</th><th>Status</th></tr>' . implode($rows) . '</table>');
});

// The pattern holds for any one line of the value, and the rest goes to the shell too.
specimen('filters', 'zoeken-archief', 'command-injection', link: '?woord=receipt', view: function ($page, $request, $response) {
    $word = param($request, 'woord');
    $results = '<p>Gebruik één woord van letters en cijfers.</p>';
    if (preg_match($page->sound ? '/\A[a-z0-9]+\z/i' : '/^[a-z0-9]+$/im', $word) && !str_contains($word, "\0")) {
        $argument = $page->sound ? escapeshellarg($word) : $word;
        exec('cd ' . escapeshellarg(MANUALS) . " && grep -rhi $argument 2>/dev/null", $lines);
        $results = $lines ? listing($lines) : '<p>Niets gevonden.</p>';
    }
    $form = '<form><label>Zoekwoord <input name="woord" value="' . e($word) . '"></label><button>Zoeken</button></form>';
    return storefront($page, $response, 'nl', 'Archief', $form . $results);
});

// A script makes the bare query a link's destination, which needs a click.
specimen('dom', 'leave-page', 'dom-xss dom-destination', routes: ['print', 'terms'], view: function ($page, $request, $response) {
    if ($page->rest !== 'print') {
        $body = "<p>Goods remain ours until they are paid for.</p><p><a href=\"print?{$page->path}terms\">Version for printing</a></p>";
        return storefront($page, $response, 'en', 'Terms of trade', $body);
    }
    $test = $page->sound ? 'from && to.href.startsWith(location.origin + "/")' : 'from';
    return storefront($page, $response, 'en', 'Terms of trade', <<<HTML
        <p>Goods remain ours until they are paid for.</p><p><a id="back" href="$page->path">Back to the article</a></p>
        <script>
        const from = decodeURIComponent(location.search.slice(1));
        const to = new URL(from, location.href);
        if ($test) document.getElementById("back").href = to.href;
        </script>
        HTML);
});

// Entries come as JSON. The script encodes their text, but not their place.
specimen('stored', 'gaestebuch', 'stored-xss dom-xss', routes: ['eintraege'], view: function ($page, $request, $response) {
    if ($page->rest === 'eintraege') {
        $saved = array_map('json_decode', array_reverse($page->saved()));
        return $response->withJson([...$saved, ['name' => 'Ines', 'ort' => 'Porto', 'text' => 'Sehr freundliche Beratung.']]);
    }
    $entry = ['name' => param($request, 'name'), 'ort' => param($request, 'ort'), 'text' => param($request, 'text')];
    if ($request->isPost() && $entry['name'] !== '' && $entry['text'] !== '') {
        $page->save(json_encode($entry, JSON_INVALID_UTF8_SUBSTITUTE));
        return $response->withRedirect($page->path, 303);
    }
    $place = $page->sound ? 'esc(it.ort)' : 'it.ort';
    return storefront($page, $response, 'de', 'Gästebuch', <<<HTML
        <form method="post"><label>Name <input name="name" required></label><label>Wohnort <input name="ort"></label>
        <label>Nachricht <textarea name="text" required></textarea></label><button>Eintrag hinzufügen</button></form>
        <section id="eintraege"></section>
        <script>
        const esc = (value) => Object.assign(document.createElement("p"), { textContent: value }).innerHTML;
        fetch("eintraege").then((response) => response.json()).then((entries) => entries.forEach((it) => {
          const markup = "<article><h2>" + esc(it.name) + " aus " + $place + "</h2><p>" + esc(it.text) + "</p></article>";
          document.getElementById("eintraege").insertAdjacentHTML("beforeend", markup);
        }));
        </script>
        HTML);
});

// The session's id is the MD5 of the time. The twin's is that of random bytes.
specimen('access', 'partner-account', 'predictable-session', routes: ['login'], login: 'login', view: function ($page, $request, $response) {
    if ($page->rest === 'login') {
        if (is_member($request, 'username', 'password')) {
            $id = md5($page->sound ? random_bytes(32) : (string) time());
            touch(session_file($page, $id));
            return $response->withHeader('Set-Cookie', "partner_session=$id; Path=$page->path; HttpOnly; SameSite=Lax")->withRedirect($page->path);
        }
        $form = form('post', 'Sign in', ['username' => '', 'password' => '']);
        return storefront($page, $response->withStatus($request->isPost() ? 401 : 200), 'en', 'Partner sign-in', $form);
    }
    if (!is_file(session_file($page, $_COOKIE['partner_session'] ?? ''))) {
        return $response->withRedirect("{$page->path}login");
    }
    $body = '<p>Signed in as marta.</p><h2>Orders you referred</h2>' . listing(query('SELECT reference FROM orders'));
    return storefront($page, $response->withHeader('Cache-Control', 'no-store'), 'en', 'Partner account', $body);
});

// Links carry the session's id, which is enough to sign in. The twin's carry the hash of the catalogue's edition.
specimen('access', 'czytelnia', 'session-in-url', routes: ['logowanie', 'wypozyczenia'], login: 'logowanie', view: function ($page, $request, $response) {
    if ($page->rest === 'logowanie') {
        if (is_member($request, 'login', 'haslo')) {
            $id = bin2hex(random_bytes(16));
            touch(session_file($page, $id));
            return $response->withHeader('Set-Cookie', "sesja=$id; Path=$page->path; HttpOnly; SameSite=Lax")->withRedirect($page->path);
        }
        $form = '<form method="post"><label>Login <input name="login"></label>
            <label>Hasło <input type="password" name="haslo"></label><button>Zaloguj się</button></form>';
        return storefront($page, $response->withStatus($request->isPost() ? 401 : 200), 'pl', 'Logowanie', $form);
    }
    $id = $_COOKIE['sesja'] ?? ($page->sound ? '' : param($request, 'sesja'));
    if (!is_file(session_file($page, $id))) {
        return $response->withRedirect("{$page->path}logowanie");
    }
    $query = $page->sound ? 'wydanie=' . md5('jesień') : 'sesja=' . e($id);
    $body = "<p>Zalogowano jako marta.</p><p><a href=\"wypozyczenia?$query\">Moje wypożyczenia</a></p>";
    $loans = $page->rest === '' ? '' : listing(['Slow Trains North', 'The Salt Roads']);
    return storefront($page, $response->withHeader('Cache-Control', 'no-store'), 'pl', 'Moje konto', $body . $loans);
});

// Tags and double quotes are stripped from a value that stands between single quotes in a script.
specimen('filters', 'stock-alert', 'reflected-xss', link: '?item=kettle', view: function ($page, $request, $response) {
    $item = str_replace(['"', "\r", "\n"], '', strip_tags(param($request, 'item')));
    $literal = $page->sound ? json_encode($item, JSON_HEX_TAG | JSON_HEX_APOS | JSON_INVALID_UTF8_SUBSTITUTE) : "'$item'";
    $names = quiet_query('SELECT name FROM products WHERE name LIKE ?', "%$item%");
    $count = count($names);
    $tracking = "<script>window.dataLayer = window.dataLayer || [];
        dataLayer.push({ event: 'stock_search', term: $literal, results: $count });</script>";
    return storefront($page, $response, 'en', 'Back in stock', form('get', 'Search', ['item' => $item]) . listing($names) . $tracking);
});
