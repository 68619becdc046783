<?php

// Inspects or prepares the Laravel app in the working folder. stacks/server.py describes the tasks.

require getcwd() . '/vendor/autoload.php';
$app = require getcwd() . '/bootstrap/app.php';
$console = $app->make(Illuminate\Contracts\Console\Kernel::class);
$console->bootstrap();
$database = $app['db']->connection()->getConfig();

if (getenv('BEHAVIORDIFF_TASK') === 'inspect') {
    $answer = ['databases' => [[
        'engine' => $database['driver'],
        'name' => $database['database'],
        'host' => $database['host'] ?? '',
        'port' => $database['port'] ?? '',
    ]]];
} else {
    // Only the default connection was checked, so a migration or a seeder must find no other.
    $default = config('database.default');
    config(['database.connections' => [$default => config("database.connections.$default")]]);
    if ($database['driver'] === 'sqlite' && $database['database'] !== ':memory:') {
        is_dir(dirname($database['database'])) || mkdir(dirname($database['database']), recursive: true);
        touch($database['database']);
    }
    $console->call('migrate', ['--force' => true]);
    if (class_exists(Database\Seeders\DatabaseSeeder::class)) {
        // Faker draws from this generator, and both sides must get the same records.
        mt_srand(1);
        $console->call('db:seed', ['--force' => true]);
    }
    $routes = $app['router']->getRoutes()->get('GET');
    $answer = ['routes' => array_values(array_map(fn ($route) => $route->uri(), $routes))];
}
file_put_contents(getenv('BEHAVIORDIFF_ANSWER'), json_encode($answer));
