# frozen_string_literal: true

module Formula
  # A folder of controls, with the inspec.yml, libraries and files that it may have.
  class Profile
    class << self
      # current is the profile whose Ruby is running. job is what the command asked for.
      attr_accessor :current, :job

      # Loads the job's profiles, and returns the controls that it picks.
      def controls_of(job)
        self.job = job
        controls = job['profiles'].flat_map { |path| new(path).load }
        Selection.new(job['only'].to_a).of(controls)
      end

      # Whether a file is a profile's, and not ours or Ruby's.
      def owns?(file)
        folders.any? { |folder| file == folder || file.start_with?("#{folder}/") }
      end

      def folders
        @folders ||= []
      end

      def given_inputs
        @given_inputs ||= job['input_files'].to_a.map { |file| read_yaml(file) }
                                            .push(job['inputs'].to_h).reduce(:merge)
      end

      # As in InSpec, the file may hold ERB.
      def read_yaml(path)
        text = ERB.new(File.read(path, encoding: 'BOM|UTF-8')).result
        YAML.safe_load(text, aliases: true, filename: path) || {}
      end
    end

    # Stands for a profile or a file that could not be loaded, and so for controls whose names are not known.
    class Loading < Control
      def run
        super.merge(whole_file: true)
      end
    end

    # What the block of include_controls or require_controls names.
    Choice = Struct.new(:named, :skipped) do
      def control(name, &changes)
        raise Unknown, "formula cannot change the control '#{name}' of another profile" if changes

        named << name
      end

      def skip_control(name)
        skipped << name
      end
    end

    # Only a profile's own controls run. Those of one that it depends on run when it includes them.
    def initialize(path, dependents = [])
      @path = path
      @dependents = dependents
      @inline_inputs = {}
      @state = Scope::State.new(self)
      @scope = Scope.new(@state) # one for all its files, which share their constants and methods
      Profile.folders << path
    end

    # Returns the controls, whose bodies have then been evaluated.
    def load
      loading(File.directory?(@path) ? File.join(@path, 'inspec.yml') : @path) do
        raise Unknown, 'there is no such profile' unless File.exist?(@path)
        next unsupported unless Platform.among?([metadata['supports']].flatten.compact)

        load_libraries
        control_files.flat_map { |file| load_file(file) }
      end
    end

    # The content of a file below files/.
    def file(name)
      path = File.join(@path, 'files', name)
      content = File.read(path) if File.file?(path)
      if name.start_with?('_mapdata/') && (content.nil? || content.gsub(/^(#.*|---)/, '').strip.empty?)
        raise NotRun, 'the platform has no _mapdata reference file'
      end

      content or raise Unknown, "the profile has no file #{File.join('files', name)}"
    end

    # A value that a control gives holds for later uses that give none.
    def input(name, options)
      inline = options.values_at(:value, :default).compact
      @inline_inputs[name] = inline.first unless inline.empty?
      declared = (metadata['inputs'] || metadata['attributes']).to_a.find { |entry| entry['name'] == name }.to_h
      values = [Profile.given_inputs[name], *declared.values_at('value', 'default'), @inline_inputs[name]]
      values.compact.fetch(0) { raise Unknown, "the input '#{name}' has no value" }
    end

    # The controls of a dependency, for include_controls and require_controls.
    def borrow(name, all:, &block)
      profile = dependencies.fetch(name) { raise Unknown, "inspec.yml does not depend on a profile '#{name}'" }
      choice = Choice.new([], [])
      choice.instance_eval(&block) if block
      profile.load.select do |control|
        control.is_a?(Loading) || (all ? !choice.skipped.include?(control.name) : choice.named.include?(control.name))
      end
    ensure
      Profile.current = self
    end

    protected

    def load_libraries
      dependencies.each_value { |profile| profile.load_libraries } # rubocop:disable Style/SymbolProc
      folder = File.join(@path, 'libraries')
      $LOAD_PATH << folder
      Dir.glob('**/*.rb', base: folder).sort.each { |file| require File.join(folder, file) }
    end

    private

    def metadata
      path = File.join(@path, 'inspec.yml')
      @metadata ||= File.file?(path) ? Profile.read_yaml(path) : {}
    end

    def dependencies
      @dependencies ||= metadata['depends'].to_a.to_h { |entry| [entry['name'], dependency(entry)] }
    end

    # InSpec takes the path from the profile, or else from the folder that it runs in.
    def dependency(entry)
      raise Unknown, "the profile '#{entry['name']}' has no path, and formula fetches none" unless entry['path']

      paths = [@path, Profile.job['checkout']].map { |base| File.expand_path(entry['path'], base) }
      path = paths.find { |candidate| File.directory?(candidate) }
      raise Unknown, "the profile '#{entry['name']}' is not at #{entry['path']}" unless path
      raise Unknown, "the profile '#{entry['name']}' depends on itself" if @dependents.include?(path)

      Profile.new(path, @dependents + [@path])
    end

    # Keep in step with files in profile.go.
    def control_files
      return [@path] if File.file?(@path)

      pattern = File.file?(File.join(@path, 'inspec.yml')) ? 'controls/**/*.rb' : '*.rb'
      (Dir.glob(pattern, base: @path).sort - ['metadata.rb']).map { |file| File.join(@path, file) }
    end

    # The files of a profile that is for other platforms are not evaluated, so each stands for its controls.
    def unsupported
      control_files.map do |file|
        Loading.new(File.basename(file), self, [file, 1]).tap do |control|
          control.leave_out('the profile does not support this platform')
        end
      end
    end

    def load_file(file)
      loading(file) do
        @state.controls = []
        @state.not_run = nil
        Formula.evaluate(@scope, File.read(file, encoding: 'BOM|UTF-8'), file)
        @state.controls.each { |control| control.leave_out(@state.not_run) } if @state.not_run
        @state.controls
      end
    end

    # Returns the controls that the block does, or else one that holds its error.
    def loading(file)
      Profile.current = self
      stand_in = Loading.new(File.basename(file), self, [file, 1])
      stand_in.guard { return yield }
      [stand_in]
    end
  end
end

# Evaluates a file of controls. It is written out here so that the file sees neither our variables nor our constants.
def Formula.evaluate(*scope_text_and_file)
  scope_text_and_file[0].instance_eval(scope_text_and_file[1], scope_text_and_file[2])
end
