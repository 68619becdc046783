# frozen_string_literal: true

# Inspects or prepares the Rails app in the working folder. stacks/server.py describes the tasks.

require File.expand_path("config/environment")
require "json"

def databases
  return [] unless defined?(ActiveRecord::Base)

  # Seeds can write to a database that Rails' own tasks leave alone.
  hidden = Rails::VERSION::MAJOR >= 7 ? { include_hidden: true } : { include_replicas: true }
  ActiveRecord::Base.configurations.configs_for(env_name: Rails.env, **hidden).map do |config|
    own = config.configuration_hash
    { engine: own[:adapter], name: own[:database], host: own[:host], port: own[:port] }
  end
end

def prepare_database
  Rails.application.load_tasks
  Rake::Task["db:schema:load"].invoke if File.exist?("db/schema.rb")
  Rake::Task["db:migrate"].invoke
  # Both sides must get the same records.
  srand(1)
  Faker::Config.random = Random.new(1) if defined?(Faker)
  Rails.application.load_seed
end

def routes
  Rails.application.reload_routes!
  own = Rails.application.routes.routes.select { |route| route.verb.include?("GET") && !route.internal }
  own.map { |route| route.path.spec.to_s.sub("(.:format)", "") }.grep_v(%r{\A/rails/})
end

if ENV.fetch("BEHAVIORDIFF_TASK") == "inspect"
  answer = { databases: databases }
else
  prepare_database if databases.any?
  answer = { routes: routes }
end
File.write(ENV.fetch("BEHAVIORDIFF_ANSWER"), JSON.generate(answer))
