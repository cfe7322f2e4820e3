<?php
// Scripts that trust what the browser gives them.

specimen('dom', 'welcome', 'dom-xss', function ($page) {
    $sink = $page->sound ? 'textContent' : 'innerHTML';
    return <<<HTML
        <h1>Welcome</h1><p></p><script>
        if (document.referrer) document.querySelector("p").$sink = "You came from " + decodeURIComponent(document.referrer);
        </script>
        HTML;
});

// A parameter chooses where a script is loaded from.
specimen('dom', 'themes', 'dom-xss dom-destination', routes: ['light/theme.js'], link: '?theme=light', view: function ($page, $request, $response) {
    if ($page->rest !== '') {
        return $response->withHeader('Content-Type', 'text/javascript')->write('document.body.style.background = "ivory";');
    }
    $folder = $page->sound ? '(["light"].includes(theme) ? theme : "light")' : 'theme';
    return <<<HTML
        <h1>Shop window</h1><script>
        const theme = new URLSearchParams(location.search).get("theme") || "light";
        const script = document.createElement("script");
        script.src = $folder + "/theme.js";
        document.head.append(script);
        </script>
        HTML;
});

// The fragment chooses where a form is sent.
specimen('dom', 'callback', 'dom-destination open-redirect dom-xss', link: '#submit=./', view: function ($page, $request) {
    $allowed = $page->sound ? 'target && new URL(target, location).origin === location.origin' : 'target';
    return $request->isPost() ? '<p>We will call you.</p>' : form('post', 'Call me', ['phone' => '']) . <<<HTML
        <script>
        const target = new URLSearchParams(location.hash.slice(1)).get("submit");
        if ($allowed) document.forms[0].action = target;
        </script>
        HTML;
});
