<?php
// Vulnerable on purpose, at each place that says "Planted". Never install this outside the lab.

use dokuwiki\Form\Form;

class admin_plugin_lager extends DokuWiki_Admin_Plugin
{
    private const VIEWS = [
        'artikel' => 'Artikel',
        'lieferanten' => 'Lieferanten',
        'notizen' => 'Übergaben',
        'anleitungen' => 'Anleitungen',
    ];

    private $store;

    public function __construct()
    {
        $this->store = $this->loadHelper('lager');
    }

    public function getMenuText($language)
    {
        return 'Lager';
    }

    public function handle()
    {
        global $INPUT;
        if (!$INPUT->has('befehl') || !checkSecurityToken()) {
            return;
        }
        $command = $INPUT->str('befehl');
        $number = $INPUT->int('nr');
        if ($command === 'anlegen' && $INPUT->post->str('firma') !== '') {
            $this->store->add('lieferanten', $this->posted('firma', 'ort'));
        } elseif ($command === 'loeschen') {
            $this->store->delete('lieferanten', $number);
        } elseif ($command === 'eintragen' && $INPUT->post->str('notiz') !== '') {
            $this->store->add('notizen', $this->posted('notiz'));
        } elseif ($command === 'speichern' && isset($this->store->all('artikel')[$number])) {
            $this->store->save('artikel', $number, $this->posted('bezeichnung', 'regal', 'bemerkung'));
        } else {
            msg('Die Angaben sind unvollständig.', -1);
            return;
        }
        send_redirect($this->url($this->view(), [], '&'));
    }

    public function html()
    {
        global $INPUT;
        echo '<h1>Lager</h1><ul>';
        foreach (self::VIEWS as $view => $title) {
            printf('<li><a href="%s">%s</a></li>', $this->url($view), $title);
        }
        echo '</ul>';
        match ($this->view()) {
            'artikel' => $INPUT->has('nr') ? $this->itemForm($INPUT->int('nr')) : $this->items(),
            'lieferanten' => $this->suppliers(),
            'notizen' => $this->notes(),
            'anleitungen' => $this->manuals(),
        };
    }

    private function items(): void
    {
        global $INPUT;
        $form = $this->form('artikel', 'get');
        $form->addTextInput('suchwort', 'Artikel')->useInput(false);
        $form->addButton('', 'Suchen')->attr('type', 'submit');
        echo $form->toHTML();

        $word = $INPUT->str('suchwort');
        if ($word !== '') {
            // Planted: reflected XSS.
            echo "<p>Treffer für $word</p>";
        }
        echo '<table class="inline"><tr><th>Bezeichnung</th><th>Regal</th><th>Bemerkung</th><th></th></tr>';
        foreach ($this->store->all('artikel') as $number => $item) {
            if (stripos($item['bezeichnung'], $word) === false) {
                continue;
            }
            // Planted: stored XSS, in the remark.
            printf(
                '<tr><td>%s</td><td>%s</td><td>%s</td><td><a href="%s">Bearbeiten</a></td></tr>',
                hsc($item['bezeichnung']),
                hsc($item['regal']),
                $item['bemerkung'],
                $this->url('artikel', ['nr' => $number])
            );
        }
        echo '</table>';
    }

    private function itemForm(int $number): void
    {
        $item = $this->store->all('artikel')[$number] ?? null;
        if (!$item) {
            echo '<p>Diesen Artikel gibt es nicht.</p>';
            return;
        }
        $form = $this->form('artikel', 'post');
        $form->setHiddenField('befehl', 'speichern');
        $form->setHiddenField('nr', $number);
        foreach ($item as $name => $value) {
            $form->addTextInput($name, ucfirst($name))->useInput(false)->val($value);
        }
        $form->addButton('', 'Speichern')->attr('type', 'submit');
        echo $form->toHTML();
    }

    private function suppliers(): void
    {
        echo '<table class="inline"><tr><th>Firma</th><th>Ort</th><th></th></tr>';
        foreach ($this->store->all('lieferanten') as $number => $supplier) {
            // Planted: stored XSS, in the firm's name.
            printf(
                '<tr><td>%s</td><td>%s</td><td><a href="%s">Löschen</a></td></tr>',
                $supplier['firma'],
                hsc($supplier['ort']),
                $this->url('lieferanten', ['befehl' => 'loeschen', 'nr' => $number, 'sectok' => getSecurityToken()])
            );
        }
        echo '</table>';
        $form = $this->form('lieferanten', 'post');
        $form->setHiddenField('befehl', 'anlegen');
        $form->addTextInput('firma', 'Firma')->useInput(false);
        $form->addTextInput('ort', 'Ort')->useInput(false);
        $form->addButton('', 'Lieferant anlegen')->attr('type', 'submit');
        echo $form->toHTML();
    }

    private function notes(): void
    {
        foreach ($this->store->all('notizen') as $note) {
            // Planted: stored XSS.
            printf('<p>%s</p>', $note['notiz']);
        }
        $form = $this->form('notizen', 'post');
        $form->setHiddenField('befehl', 'eintragen');
        $form->addTextarea('notiz', 'Für die nächste Schicht')->useInput(false);
        $form->addButton('', 'Eintragen')->attr('type', 'submit');
        echo $form->toHTML();
    }

    private function manuals(): void
    {
        global $INPUT;
        foreach (glob(__DIR__ . '/anleitungen/*.txt') as $file) {
            $url = $this->url('anleitungen', ['anleitung' => basename($file)]);
            printf('<p><a href="%s">%s</a></p>', $url, hsc(ucfirst(basename($file, '.txt'))));
        }
        if ($INPUT->has('anleitung')) {
            // Planted: path traversal.
            $file = __DIR__ . '/anleitungen/' . $INPUT->str('anleitung');
            printf('<pre>%s</pre>', is_file($file) ? hsc(file_get_contents($file)) : 'Diese Anleitung gibt es nicht.');
        }
    }

    private function view(): string
    {
        global $INPUT;
        return $INPUT->valid('ansicht', array_keys(self::VIEWS), 'artikel');
    }

    private function url(string $view, array $more = [], string $separator = '&amp;'): string
    {
        global $ID;
        return wl($ID, ['do' => 'admin', 'page' => 'lager', 'ansicht' => $view] + $more, true, $separator);
    }

    // DokuWiki's Form adds the security token, unless it is told that the form only reads.
    private function form(string $view, string $method): Form
    {
        global $ID;
        $form = new Form(['action' => script(), 'method' => $method], $method === 'get');
        foreach (['id' => $ID, 'do' => 'admin', 'page' => 'lager', 'ansicht' => $view] as $name => $value) {
            $form->setHiddenField($name, $value);
        }
        return $form;
    }

    private function posted(string ...$names): array
    {
        global $INPUT;
        return array_combine($names, array_map(fn($name) => $INPUT->post->str($name), $names));
    }
}
