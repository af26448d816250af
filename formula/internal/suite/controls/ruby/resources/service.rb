# frozen_string_literal: true

module Formula
  # service, as systemd has it. Without systemd its checks do not run, since should_not would pass for no reason.
  class Service < Resource
    name 'service'
    name 'systemd_service'

    def initialize(unit, *)
      super
      @unit = unit
    end

    def installed?
      params['LoadState'] == 'loaded'
    end

    def enabled?
      systemctl('is-enabled').success?
    end

    def running?
      systemctl('is-active').success?
    end

    def state
      params.values_at('LoadState', 'ActiveState', 'UnitFileState').reject { |word| word.to_s.empty? }.join(', ')
    end

    { name: 'Id', description: 'Description', startname: 'User' }.each do |property, key|
      define_method(property) { params[key] }
    end

    def type
      'systemd'
    end

    def params
      Properties[systemctl('show', '--all').stdout.scan(/^(\w+)=(.*)$/)]
    end

    private

    def systemctl(*words)
      raise NotRun, Target.no_systemd unless Target.no_systemd.to_s.empty?

      Target.run('systemctl', *words, '--', @unit)
    end
  end

  # processes: those with a name, or whose command lines match a pattern.
  class Processes < Resource
    name 'processes'

    def initialize(pattern = //)
      super
      @pattern = pattern.is_a?(Regexp) ? pattern : %r{\A(/.*)?#{pattern}(\s|\z)}
    end

    def entries
      @entries ||= Dir.glob('/proc/[0-9]*').filter_map do |folder|
        command = File.read("#{folder}/cmdline").scrub.tr("\0", ' ').strip
        name = File.read("#{folder}/comm").scrub.chomp # which stays when a server rewrites its command line
        next if command.empty? || [command, name].none?(@pattern)

        { pid: File.basename(folder).to_i, command: command, uid: owner(folder) }
      rescue SystemCallError
        nil # it has ended
      end
    end

    def exist?
      entries.any?
    end
    alias running? exist?

    def pids
      entries.map { |entry| entry[:pid] }
    end

    def commands
      entries.map { |entry| entry[:command] }
    end

    def users
      entries.map { |entry| User.new(entry[:uid]).username }
    end

    private

    # The folder itself is root's once a process has changed its user.
    def owner(folder)
      File.read("#{folder}/status").scrub[/^Uid:\s+\d+\s+(\d+)/, 1].to_i
    end
  end
end
