<?php
// Left to itself, PHP's server would answer every unknown address with the start page. Debian's Apache does not.

$path = rawurldecode(explode('?', $_SERVER['REQUEST_URI'])[0]);
$is_start = $path === '/' || $path === '/index.php';
$is_private = preg_match('#/(bin|inc|vendor)/|/(\.ht.*|README|VERSION|COPYING)$#', $path);
if (!$is_start && !$is_private && is_file($_SERVER['DOCUMENT_ROOT'] . $path)) {
    return false;
}

if ($is_start) {
    header('Location: /doku.php?id=start');
} else {
    http_response_code(404);
    echo 'Nicht gefunden';
}
// The server logs only the requests that it answers itself.
error_log(sprintf('[%d]: %s %s', http_response_code(), $_SERVER['REQUEST_METHOD'], $_SERVER['REQUEST_URI']));
