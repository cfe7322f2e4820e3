<?php
// What a case is written with: its declaration, the layout and the shop's data.

define('DATA', getenv('SPECIMENS_DATA'));
const MANUALS = DATA . '/manuals';

/** The page that is being served: a vulnerable one or its twin. */
final class Page
{
    public function __construct(
        public readonly string $path,
        public readonly bool $sound,
        // The part of the request's path below the page's own.
        public readonly string $rest,
    ) {
    }

    /** A folder for what visitors save here. A case and its twin share nothing. */
    public function folder(): string
    {
        $folder = sys_get_temp_dir() . '/saved' . $this->path;
        is_dir($folder) || mkdir($folder, recursive: true);
        return $folder;
    }

    public function save(string $value): void
    {
        file_put_contents($this->folder() . 'values', json_encode(mb_scrub($value)) . "\n", FILE_APPEND | LOCK_EX);
    }

    public function saved(): array
    {
        return array_map('json_decode', @file($this->folder() . 'values') ?: []);
    }
}

/**
 * Declares a case. `$view` takes the page, the request and the response, and returns a response or the page's body.
 * `$routes` are below the case's path, and `$link` is what the index page's link adds to it.
 */
function specimen(string $kind, string $name, string $checks, callable $view, array $routes = [], string $link = '', string $login = ''): void
{
    $checks = explode(' ', $checks);
    $GLOBALS['cases'][] = compact('kind', 'name', 'checks', 'view', 'routes', 'link', 'login');
}

function e(string $text): string
{
    return htmlspecialchars($text);
}

/** A parameter of the query or the form, which is never an array. */
function param($request, string $name, string $default = ''): string
{
    $value = $request->getParam($name);
    return is_string($value) ? $value : $default;
}

function html($response, string $body)
{
    $header = '';
    if (isset($_SESSION['user'])) {
        $header = "<header>Signed in as {$_SESSION['user']}. <a href=\"/logout\">Sign out</a></header>";
        $token = "<input type=\"hidden\" name=\"csrf_token\" value=\"{$_SESSION['token']}\">";
        $body = str_replace('<form method="post">', "<form method=\"post\">$token", $body);
    }
    $head = '<head><meta charset="utf-8"><title>Corner shop</title></head>';
    return $response->write("<!doctype html><html lang=\"en\">$head<body>$header<main>$body</main></body></html>");
}

function form(string $method, string $button, array $fields): string
{
    $inputs = '';
    foreach ($fields as $name => $value) {
        $type = str_contains($name, 'password') ? 'password' : 'text';
        $inputs .= "<label>$name <input type=\"$type\" name=\"$name\" value=\"" . e($value) . '"></label>';
    }
    return "<form method=\"$method\">$inputs<button>$button</button></form>";
}

function listing(array $items): string
{
    return $items ? '<ul><li>' . implode('</li><li>', array_map('e', $items)) . '</li></ul>' : '<p>Nothing matches.</p>';
}

function customers(): array
{
    return json_decode(file_get_contents(DATA . '/customers.json'), true);
}

function database(): mysqli
{
    static $database;
    return $database ??= new mysqli('127.0.0.1', 'shop', '', 'shop');
}

/** Returns the first column. */
function query(string $sql, string ...$values): array
{
    $result = $values ? database()->execute_query($sql, $values) : database()->query($sql);
    return $result === true ? [] : array_map('strval', array_column($result->fetch_all(), 0));
}

/** An error looks like no rows. */
function quiet_query(string $sql, string ...$values): array
{
    try {
        return query($sql, ...$values);
    } catch (mysqli_sql_exception) {
        return [];
    }
}

/** Returns the names of those who match, or the directory's error. */
function staff(string $filter): array|string
{
    $directory = ldap_connect('ldap://127.0.0.1:3890');
    ldap_set_option($directory, LDAP_OPT_PROTOCOL_VERSION, 3);
    $result = @ldap_search($directory, 'dc=shop,dc=example', $filter, ['cn']);
    if ($result === false) {
        return ldap_error($directory);
    }
    return array_column(array_column(ldap_get_entries($directory, $result), 'cn'), 0);
}
