<?php
// Keeps each record in a file of its own.

class helper_plugin_lager extends DokuWiki_Plugin
{
    public function all(string $kind): array
    {
        $records = [];
        foreach (glob($this->folder($kind) . '/*.json') as $file) {
            // Another request may have deleted it since.
            $record = json_decode(io_readFile($file), true);
            if ($record) {
                $records[(int) basename($file, '.json')] = $record;
            }
        }
        ksort($records);
        return $records;
    }

    public function add(string $kind, array $record): void
    {
        io_lock($this->folder($kind));
        $this->save($kind, max([0, ...array_keys($this->all($kind))]) + 1, $record);
        io_unlock($this->folder($kind));
    }

    public function save(string $kind, int $number, array $record): void
    {
        $json = json_encode($record, JSON_UNESCAPED_UNICODE | JSON_UNESCAPED_SLASHES | JSON_INVALID_UTF8_SUBSTITUTE);
        io_saveFile($this->folder($kind) . "/$number.json", $json);
    }

    public function delete(string $kind, int $number): void
    {
        @unlink($this->folder($kind) . "/$number.json");
    }

    private function folder(string $kind): string
    {
        global $conf;
        return $conf['savedir'] . "/lager/$kind";
    }
}
