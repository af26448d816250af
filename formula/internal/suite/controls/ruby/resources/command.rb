# frozen_string_literal: true

module Formula
  # command, which runs once, when something is first asked of it.
  class Command < Resource
    name 'command'

    attr_reader :command

    def initialize(command, _options = {})
      super
      @command = command
    end

    %i[stdout stderr exit_status].each { |field| define_method(field) { result[field] } }

    def result
      @result ||= Target.shell(command)
    end

    def exist?
      Target.program?(command)
    end
  end

  # bash: a command in that shell.
  class Bash < Command
    name 'bash'

    def initialize(command, _options = {})
      super(['bash', '-c', command].shelljoin)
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
