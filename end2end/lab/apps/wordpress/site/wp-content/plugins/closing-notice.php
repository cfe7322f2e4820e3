<?php
/**
 * Plugin Name: Closing Notice
 * Description: Tells visitors that the workshop is closed for the holidays.
 * Version: 1.0
 */

add_action('wp_body_open', function () {
    echo '<p>The workshop is closed for the holidays.</p>';
});
