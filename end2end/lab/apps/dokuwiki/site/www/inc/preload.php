<?php
// In place of Debian's, which looks for the settings in /etc.
defined('DOKU_CONF') || define('DOKU_CONF', getenv('LAB_SITE') . '/conf/');
