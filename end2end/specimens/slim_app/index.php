<?php
// The specimens in Slim, on MariaDB and OpenLDAP. Serves the cases with their index pages and a login, or lists them.

// Slim 3 is older than this PHP.
error_reporting(E_ALL & ~E_DEPRECATED);
ini_set('display_errors', '0');

require 'Slim/autoload.php';
require __DIR__ . '/pages.php';

$cases = [];
foreach (glob(__DIR__ . '/cases/*.php') as $file) {
    if (str_contains(basename($file), 'unseen') === (getenv('SPECIMENS_SET') === 'unseen')) {
        require $file;
    }
}
if (PHP_SAPI === 'cli') {
    $fields = array_flip(['kind', 'name', 'checks', 'login']);
    exit(json_encode(array_map(fn ($case) => array_intersect_key($case, $fields), $cases)));
}

// PHP's own server names the requested path here, which Slim would take for its base.
$_SERVER['SCRIPT_NAME'] = '/index.php';
header('X-Frame-Options: SAMEORIGIN');
header('X-Content-Type-Options: nosniff');
const SESSION = ['cookie_httponly' => true, 'use_strict_mode' => true];
if (isset($_COOKIE[session_name()])) {
    // Closed at once, as its lock would make one slow request delay the others.
    session_start([...SESSION, 'read_and_close' => true]);
}

$app = new Slim\App();

$app->map(['GET', 'POST'], '/login', function ($request, $response) {
    $given = [param($request, 'username'), param($request, 'password')];
    if (!$request->isPost() || $given !== [getenv('SPECIMENS_USERNAME'), getenv('SPECIMENS_PASSWORD')]) {
        $form = form('post', 'Sign in', ['username' => '', 'password' => '']);
        return html($response->withStatus($request->isPost() ? 401 : 200), $form);
    }
    session_start(SESSION);
    session_regenerate_id(true);
    $_SESSION = ['user' => $given[0], 'token' => bin2hex(random_bytes(16))];
    return $response->withRedirect('/');
});

$app->get('/logout', function ($request, $response) {
    session_start(SESSION);
    session_destroy();
    return $response->withRedirect('/login');
});

$kinds = array_unique(array_column($cases, 'kind'));
$app->get('/', fn ($request, $response) => html($response, implode(array_map(fn ($it) => "<p><a href=\"/$it/\">$it</a></p>", $kinds))));

foreach ($kinds as $kind) {
    $app->get("/$kind/", function ($request, $response) use ($cases, $kind) {
        $links = '';
        foreach (array_filter($cases, fn ($case) => $case['kind'] === $kind) as $case) {
            if ($case['login'] === '/login' && !isset($_SESSION['user'])) {
                return $response->withRedirect('/login');
            }
            foreach ([$case['name'], "{$case['name']}-twin"] as $name) {
                $links .= "<p><a href=\"/$kind/$name/{$case['link']}\">$name</a></p>";
            }
        }
        return html($response, $links);
    });
}

foreach ($cases as $case) {
    foreach ([false, true] as $sound) {
        $path = "/{$case['kind']}/{$case['name']}" . ($sound ? '-twin/' : '/');
        $view = function ($request, $response) use ($case, $path, $sound) {
            if ($case['login'] === '/login') {
                if (!isset($_SESSION['user'])) {
                    return $response->withRedirect('/login');
                }
                // The forms that are sent to another route only read, and have no token.
                if ($request->isPost() && $request->getUri()->getPath() === $path && param($request, 'csrf_token') !== $_SESSION['token']) {
                    return $response->withStatus(403);
                }
            }
            $page = new Page($path, $sound, substr($request->getUri()->getPath(), strlen($path)));
            $reply = $case['view']($page, $request, $response);
            return is_string($reply) ? html($response, $reply) : $reply;
        };
        foreach (['', ...$case['routes']] as $route) {
            $app->map(['GET', 'POST'], $path . $route, $view);
        }
    }
}

$app->run();
