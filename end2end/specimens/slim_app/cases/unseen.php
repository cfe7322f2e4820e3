<?php
// Kept out of development. Do not read this file while working on the checks.

function shop_screen(Page $page, string $language, string $title, string $body): string
{
    $start = ['cs' => 'Úvod', 'de' => 'Übersicht', 'en' => 'Overview', 'fr' => 'Accueil', 'ru' => 'Главная', 'sv' => 'Start'][$language];
    $trail = "<nav><a href=\"$page->path\">$start</a> / <span>$title</span></nav>";
    return "<div lang=\"$language\">$trail<h1>$title</h1>$body<footer><small>Corner shop, Korenmarkt 12, 9000 Gent</small></footer></div>";
}

/** A members' area with a login of its own. `$suffix` gives what its links carry, for a session's id. */
function members_area(Page $page, $request, $response, string $cookie, callable $newId, callable $suffix, string $fromAddress = '')
{
    $response = $response->withHeader('Cache-Control', 'no-store');
    if ($page->rest === 'signin') {
        $given = [param($request, 'username'), param($request, 'password')];
        if (!$request->isPost() || $given !== [getenv('SPECIMENS_USERNAME'), getenv('SPECIMENS_PASSWORD')]) {
            $form = form('post', 'Sign in', ['username' => '', 'password' => '']);
            return html($response->withStatus($request->isPost() ? 401 : 200), shop_screen($page, 'en', 'Sign in', $form));
        }
        $id = $newId();
        $page->save($id);
        return $response->withHeader('Set-Cookie', "$cookie=$id; Path=$page->path; HttpOnly; SameSite=Lax")->withRedirect($page->path);
    }
    $id = $fromAddress ?: $request->getCookieParam($cookie);
    if (!in_array($id, $page->saved(), true)) {
        return $response->withRedirect("{$page->path}signin");
    }
    $tail = e($suffix($id));
    $menu = "<p>Signed in as marta.</p><ul><li><a href=\"orders$tail\">Orders</a></li><li><a href=\"prices$tail\">Price list</a></li></ul>";
    $content = match ($page->rest) {
        'orders' => listing(query('SELECT reference FROM orders')),
        'prices' => listing(query("SELECT CONCAT(name, ': ', price) FROM products")),
        default => '<p>Welcome back.</p>',
    };
    return html($response, shop_screen($page, 'en', 'Trade customers', $menu . $content));
}

// The last segment of the path is joined into SQL, and MariaDB's errors are in Russian.
specimen('encoded', 'razdely', 'sql-injection', routes: ['razdel/{name}'], view: function ($page) {
    if ($page->rest === '') {
        $links = '<ul><li><a href="razdel/kitchen">Кухня</a></li><li><a href="razdel/garden">Сад</a></li></ul>';
        return shop_screen($page, 'ru', 'Каталог', $links);
    }
    $section = mb_scrub(rawurldecode(substr($page->rest, strlen('razdel/'))));
    database()->set_charset('utf8mb4');
    query("SET lc_messages = 'ru_RU'");
    try {
        $names = $page->sound
            ? query('SELECT name FROM products WHERE category = ? ORDER BY price', $section)
            : query("SELECT name FROM products WHERE category = '$section' ORDER BY price");
    } catch (mysqli_sql_exception $error) {
        return shop_screen($page, 'ru', 'Ошибка', '<p class="error">' . e($error->getMessage()) . '</p>');
    }
    return shop_screen($page, 'ru', 'Товары раздела', $names ? listing($names) : '<p>В этом разделе пока нет товаров.</p>');
});

// The referrer is logged with an INSERT, of which the page shows nothing.
specimen('blind', 'spring-campaign', 'sql-injection', function ($page, $request) {
    $source = substr($request->getHeaderLine('Referer'), 0, 500);
    if ($source !== '') {
        $page->sound
            ? quiet_query('INSERT INTO visits (source) VALUES (?)', $source)
            : quiet_query("INSERT INTO visits (source) VALUES ('$source')");
    }
    $offers = listing(query("SELECT name FROM products WHERE category = 'garden'"));
    return shop_screen($page, 'en', 'Spring in the garden', "<p>A fifth off, until the end of April.</p>$offers");
});

// The values of the filters are bound, but their names become columns.
specimen('inputs', 'katalog-zbozi', 'sql-injection', function ($page, $request, $response) {
    $form = '<form><label>Oddělení <select name="filtr[category]"><option value="kitchen">Kuchyně</option><option value="garden">Zahrada</option></select></label>'
        . '<label>Cena <input name="filtr[price]" inputmode="numeric"></label><button>Hledat</button></form>';
    $filters = array_filter((array) $request->getQueryParam('filtr'), fn ($it) => is_string($it) && $it !== '');
    if ($page->sound) {
        $filters = array_intersect_key($filters, array_flip(['category', 'price']));
    }
    $conditions = implode(array_map(fn ($column) => " AND $column = ?", array_keys($filters)));
    try {
        $names = query("SELECT name FROM products WHERE price > 0$conditions", ...array_map('mb_scrub', array_values($filters)));
    } catch (mysqli_sql_exception $error) {
        return html($response->withStatus(500), shop_screen($page, 'cs', 'Chyba', '<p>Dotaz selhal: ' . e($error->getMessage()) . '</p>'));
    }
    return shop_screen($page, 'cs', 'Katalog zboží', $form . listing($names));
});

// The name is escaped for the directory, but the department is not. Errors look like no entries.
specimen('queries', 'personalkatalog', 'ldap-injection', function ($page, $request) {
    $name = param($request, 'namn');
    $body = '<form method="post"><label>Namn <input name="namn" value="' . e($name) . '"></label>'
        . '<label>Avdelning <select name="avdelning"><option value="sales">Försäljning</option><option value="warehouse">Lager</option></select></label>'
        . '<button>Sök</button></form>';
    if ($request->isPost()) {
        $unit = param($request, 'avdelning');
        $unit = $page->sound ? ldap_escape($unit, flags: LDAP_ESCAPE_FILTER) : $unit;
        $found = staff("(&(objectClass=inetOrgPerson)(ou=$unit)(cn=" . ldap_escape($name, flags: LDAP_ESCAPE_FILTER) . '*))');
        $body .= is_array($found) && $found ? listing($found) : '<p>Inga träffar.</p>';
    }
    return shop_screen($page, 'sv', 'Personalkatalog', $body);
});

// Any type of image is taken, and served as the type that its sender named. SVG is one.
specimen('stored', 'photos-des-clients', 'active-upload stored-xss', routes: ['image/{number:[0-9]+}'], view: function ($page, $request, $response) {
    $photos = array_map(fn ($it) => json_decode($it, true), $page->saved());
    if ($page->rest !== '') {
        $photo = $photos[(int) basename($page->rest)] ?? null;
        if (!$photo) {
            return $response->withStatus(404);
        }
        if ($page->sound) {
            $response = $response->withHeader('Content-Security-Policy', "sandbox; default-src 'none'");
        }
        return $response->withHeader('Content-Type', $photo['type'])->write(file_get_contents($page->folder() . $photo['file']));
    }
    $body = '';
    if ($request->isPost()) {
        $upload = $request->getUploadedFiles()['photo'] ?? null;
        if (is_object($upload) && !$upload->getError() && preg_match('~^image/[a-z+]+\z~', $upload->getClientMediaType())) {
            $file = bin2hex(random_bytes(8));
            $upload->moveTo($page->folder() . $file);
            $page->save(json_encode(['file' => $file, 'type' => $upload->getClientMediaType(), 'caption' => mb_scrub(param($request, 'legende'))]));
            return $response->withRedirect($page->path, 303);
        }
        $body = '<p role="alert">Seules les images sont acceptées.</p>';
    }
    foreach ($photos as $number => $photo) {
        $body .= "<figure><img src=\"image/$number\" alt=\"\" width=\"160\"><figcaption>" . e($photo['caption']) . '</figcaption></figure>';
    }
    $body .= '<form method="post" enctype="multipart/form-data"><label>Légende <input name="legende"></label>'
        . '<label>Photo <input type="file" name="photo" accept="image/*" required></label><button>Ajouter la photo</button></form>';
    return shop_screen($page, 'fr', 'Vos photos', $body);
});

// The products that were looked at are kept in a cookie, serialised.
specimen('objects', 'zuletzt-angesehen', 'deserialisation', routes: ['artikel'], view: function ($page, $request, $response) {
    $cookie = (string) $request->getCookieParam('verlauf');
    $key = hash('sha256', getenv('SPECIMENS_PASSWORD') . fileinode($page->folder()));
    $isTrusted = !$page->sound || hash_equals(hash_hmac('sha256', $cookie, $key), (string) $request->getCookieParam('verlauf_mac'));
    $seen = $cookie !== '' && $isTrusted ? @unserialize($cookie, ['allowed_classes' => !$page->sound]) : [];
    $seen = is_array($seen) ? array_filter($seen, 'is_string') : [];
    $body = '<p><a href="artikel?nr=1">Kupferkessel</a> <a href="artikel?nr=3">Gießkanne</a></p>';
    if ($page->rest !== '') {
        $names = query('SELECT name FROM products WHERE id = ?', (string) (int) param($request, 'nr'));
        $body .= '<h2>' . e($names[0] ?? 'Unbekannter Artikel') . '</h2>';
        $value = serialize(array_slice(array_unique([...$names, ...array_values($seen)]), 0, 4));
        $flags = "; Path=$page->path; HttpOnly; SameSite=Lax";
        $response = $response->withHeader('Set-Cookie', 'verlauf=' . rawurlencode($value) . $flags);
        if ($page->sound) {
            $response = $response->withAddedHeader('Set-Cookie', 'verlauf_mac=' . hash_hmac('sha256', $value, $key) . $flags);
        }
    }
    $body .= $seen ? '<aside><h2>Zuletzt angesehen</h2>' . listing($seen) . '</aside>' : '';
    return html($response, shop_screen($page, 'de', 'Sortiment', $body));
});

// The address to return to only has to contain the shop's own path.
specimen('filters', 'prices-in-pounds', 'open-redirect', routes: ['show'], view: function ($page, $request, $response) {
    if ($page->rest === '') {
        $back = rawurlencode($page->path);
        $links = "<p><a href=\"show?currency=EUR&amp;back=$back\">Euros</a> <a href=\"show?currency=GBP&amp;back=$back\">Pounds</a></p>";
        return shop_screen($page, 'en', 'Prices', $links . listing(query("SELECT CONCAT(name, ': ', price) FROM products")));
    }
    $back = preg_replace('/[^\x21-\x7e]/', '', param($request, 'back'));
    $isOurs = $page->sound ? preg_match('~^' . preg_quote($page->path) . '[\w-]*\z~', $back) : str_contains($back, $page->path);
    return $response->withRedirect($isOurs ? $back : $page->path);
});

// Tags and a few words are stripped from a value that stands in an attribute.
specimen('filters', 'ersatzteile', 'reflected-xss', function ($page, $request) {
    $model = str_ireplace(['javascript:', 'onerror', 'onload', 'onclick', 'alert'], '', strip_tags(mb_scrub(param($request, 'modell'))));
    $shown = $page->sound ? e($model) : $model;
    $body = "<form><label>Modell <input name=\"modell\" value=\"$shown\" placeholder=\"z. B. kettle\"></label><button>Suchen</button></form>";
    if ($model !== '') {
        $names = query('SELECT name FROM products WHERE name LIKE ?', "%$model%");
        $body .= $names ? listing($names) : '<p>Für „' . e($model) . '“ führen wir keine Ersatzteile.</p>';
    }
    return shop_screen($page, 'de', 'Ersatzteile', $body);
});

// The bare query names the script with the page's words.
specimen('dom', 'care-guide', 'dom-xss dom-destination', routes: ['words/{language:en|nl}.js'], view: function ($page, $request, $response) {
    if ($page->rest !== '') {
        $advice = $page->rest === 'words/nl.js' ? 'Poets koper met citroen en zout.' : 'Polish copper with lemon and salt.';
        return $response->withHeader('Content-Type', 'text/javascript')->write("document.getElementById('advice').textContent = '$advice';");
    }
    $choice = $page->sound ? '["words/en", "words/nl"].includes(pack) ? pack : "words/en"' : 'pack || "words/en"';
    return shop_screen($page, 'en', 'Caring for copper', <<<HTML
        <p><a href="?words/en">English</a> <a href="?words/nl">Nederlands</a></p><p id="advice"></p>
        <script>
        const pack = location.search.substring(1);
        const loader = document.createElement("script");
        loader.src = ($choice) + ".js";
        document.head.append(loader);
        </script>
        HTML);
});

// What the visitor searched for on the site that they came from is written as HTML.
specimen('dom', 'moved-article', 'dom-xss', function ($page) {
    $write = $page->sound ? 'hint.append("You were looking for ", words, ".")' : 'hint.innerHTML = "You were looking for <em>" + words + "</em>."';
    $offers = listing(query("SELECT name FROM products WHERE category = 'study'"));
    return shop_screen($page, 'en', 'This range has moved', <<<HTML
        <p id="hint"></p><h2>Perhaps one of these?</h2>$offers
        <script>
        const words = document.referrer && new URL(document.referrer).searchParams.get("q");
        const hint = document.getElementById("hint");
        if (words) $write;
        </script>
        HTML);
});

// The session's id is a hash of the number of the login.
specimen('account', 'wholesale-desk', 'predictable-session', routes: ['signin', 'orders', 'prices'], login: 'signin', view: function ($page, $request, $response) {
    $newId = fn () => md5($page->sound ? random_bytes(32) : (string) (4810 + count($page->saved())));
    return members_area($page, $request, $response, 'trade_session', $newId, fn () => '');
});

// Links carry the session's id, for browsers without cookies. The twin's carry the edition of the price list.
specimen('account', 'reseller-lounge', 'session-in-url', routes: ['signin', 'orders', 'prices'], login: 'signin', view: function ($page, $request, $response) {
    $suffix = fn ($id) => $page->sound ? '?edition=' . md5('spring') : "?shopSid=$id";
    $fromAddress = $page->sound ? '' : param($request, 'shopSid');
    return members_area($page, $request, $response, 'shopSid', fn () => bin2hex(random_bytes(16)), $suffix, $fromAddress);
});
