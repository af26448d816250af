# frozen_string_literal: true

# Usage: ruby main.rb RESULTS [ROOT] <JOB
# Runs the controls that JOB names, against ROOT or else against the root that ruby sees, and writes RESULTS.
# Both are JSON, as controls.Request and controls.Control describe them.

require 'erb'
require 'json'
require 'yaml'

require_relative 'target'
require_relative 'resource'
require_relative 'matchers'
require_relative 'example'
require_relative 'control'
require_relative 'profile'
require_relative 'selection'
Dir.glob('resources/*.rb', base: __dir__).sort.each { |file| require_relative file }

# Controls require these for what Example does by itself.
$LOADED_FEATURES.push('rspec/retry.rb', 'inspec.rb')

results_path, root = ARGV.shift(2)
job = JSON.parse($stdin.read)
Formula::Target.root = root
Formula::Target.no_systemd = job['no_systemd']

controls = Formula::Profile.controls_of(job)
File.write(results_path, JSON.generate(controls.map(&:run)))
