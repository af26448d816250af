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

    # Lets a check say its('params.Restart').
    class Properties < Hash
      def method_missing(key)
        self[key.to_s]
      end

      def respond_to_missing?(key, _private = false)
        key?(key.to_s)
      end
    end

    private

    def systemctl(*words)
      raise NotRun, Target.no_systemd unless Target.no_systemd.to_s.empty?

      Target.run('systemctl', *words, '--', @unit)
    end
  end

  # processes: those whose command lines hold a text or match a pattern.
  class Processes < Resource
    name 'processes'

    def initialize(pattern = //)
      super
      @pattern = pattern.is_a?(Regexp) ? pattern : %r{(\A|/)#{Regexp.escape(pattern)}(\s|:|\z)}
    end

    def entries
      @entries ||= Dir.glob('/proc/[0-9]*').filter_map do |folder|
        command = File.read("#{folder}/cmdline").scrub.tr("\0", ' ').strip
        { pid: File.basename(folder).to_i, command: command, uid: File.stat(folder).uid } if @pattern.match?(command)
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
  end
end
