<?php
$conf['title'] = 'Werkstatt';
$conf['lang'] = 'de';
$conf['useacl'] = 1;
$conf['superuser'] = '@admin';
$conf['subscribers'] = 1;
$conf['updatecheck'] = 0;
$conf['dnslookups'] = 0;
$conf['mailfrom'] = 'wiki@lab.example';
