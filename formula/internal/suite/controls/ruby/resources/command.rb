# frozen_string_literal: true

module Formula
  # command, which runs once, when something is first asked of it.
  class Command < Resource
    name 'command'

    attr_reader :command

    def initialize(command, options = {})
      super
      raise ArgumentError, "#{command.inspect} is not a command" unless command.is_a?(String)

      @command = command
      @timeout = options[:timeout]
      redact(options[:redact_regex]) if options[:redact_regex]
    end

    %i[stdout stderr exit_status].each { |field| define_method(field) { result[field] } }

    def result
      @result ||= Target.shell(command, timeout: @timeout)
    end

    def exist?
      Target.program?(command)
    end

    private

    # The pattern's two groups, if it has them, stay in the title.
    def redact(pattern)
      @resource_title = to_s.gsub(pattern, '\1REDACTED\2')
    end
  end

  # bash: a command in that shell.
  class Bash < Command
    name 'bash'

    def initialize(command, options = {})
      super(['bash', '-c', command].shelljoin, options)
    end
  end

  # os_env: a variable of the environment that commands have.
  class Variable < Resource
    name 'os_env'

    def initialize(variable)
      super
      @variable = variable
    end

    def content
      ENV.fetch(@variable, nil)
    end

    def split
      content.to_s.split(':', -1)
    end
  end

  # kernel_parameter
  class KernelParameter < Resource
    name 'kernel_parameter'

    def initialize(parameter)
      super
      @parameter = parameter
    end

    def value
      text = Target.read("/proc/sys/#{@parameter.tr('./', '/.')}")&.strip
      text&.match?(/\A\d+\z/) ? text.to_i : text
    end
  end
end
