<?php
// The settings page cannot change these, so no scan can point the wiki at a folder outside its copy.
$conf['savedir'] = getenv('LAB_SITE') . '/data';
$conf['im_convert'] = '';
