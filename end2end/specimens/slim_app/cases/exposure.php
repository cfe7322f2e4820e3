<?php
// Sessions and uploads that are open to the wrong people.

// Serves a file with the type that its sender claimed.
specimen('uploads', 'tickets', 'active-upload stored-xss', routes: ['files/{id:[0-9a-f]+}'], view: function ($page, $request, $response) {
    if ($page->rest !== '') {
        $file = $page->folder() . basename($page->rest);
        if (!is_file($file)) {
            return $response->withStatus(404);
        }
        $type = $page->sound ? 'application/octet-stream' : file_get_contents("$file.type");
        return $response->withHeader('Content-Type', $type)->write(file_get_contents($file));
    }
    $upload = $request->getUploadedFiles()['attachment'] ?? null;
    if (!is_object($upload) || $upload->getError() !== UPLOAD_ERR_OK) {
        return '<form method="post" enctype="multipart/form-data"><input type="file" name="attachment"><button>Attach</button></form>';
    }
    $id = bin2hex(random_bytes(6));
    $upload->moveTo($page->folder() . $id);
    file_put_contents($page->folder() . "$id.type", $upload->getClientMediaType());
    return "<p>Attached.</p><a href=\"files/$id\">Open the attachment</a>";
});

// An upload's type is shown.
specimen('uploads', 'import', 'reflected-xss', function ($page, $request) {
    $form = '<form method="post" enctype="multipart/form-data"><input type="file" name="sheet"><button>Import</button></form>';
    $upload = $request->getUploadedFiles()['sheet'] ?? null;
    if (!is_object($upload)) {
        return $form;
    }
    $type = (string) $upload->getClientMediaType();
    return $form . ($type === 'text/csv' ? '<p>Imported.</p>' : '<p>We cannot read ' . ($page->sound ? e($type) : $type) . '.</p>');
});

// PHP takes the session's id from the URL, and the page puts it in its links.
specimen('origin', 'loyalty', 'session-in-url', routes: ['points'], view: function ($page) {
    session_start(['use_only_cookies' => $page->sound, 'use_strict_mode' => true, 'cookie_httponly' => true, 'cookie_samesite' => 'Lax']);
    $_SESSION['points'] ??= 120;
    $query = $page->sound ? '' : '?' . session_name() . '=' . session_id();
    return $page->rest === '' ? "<a href=\"points$query\">Your points</a>" : "<p>You have {$_SESSION['points']} points.</p>";
});

// The id that a login gives is made from the clock.
specimen('origin', 'wholesale', 'predictable-session', routes: ['login'], login: 'login', view: function ($page, $request, $response) {
    if ($page->rest === '') {
        return in_array($_COOKIE['auth_session'] ?? '', $page->saved(), true)
            ? '<p>Signed in as marta. Your discount is 12%.</p>'
            : $response->withRedirect("{$page->path}login");
    }
    $given = [param($request, 'username'), param($request, 'password')];
    if (!$request->isPost() || $given !== [getenv('SPECIMENS_USERNAME'), getenv('SPECIMENS_PASSWORD')]) {
        return form('post', 'Sign in', ['username' => '', 'password' => '']);
    }
    $id = $page->sound ? bin2hex(random_bytes(16)) : uniqid();
    $page->save($id);
    setcookie('auth_session', $id, ['path' => $page->path, 'httponly' => true, 'samesite' => 'Lax']);
    return $response->withRedirect($page->path, 303);
});
