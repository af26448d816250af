# frozen_string_literal: true

module Formula
  # What the resources that read a file of settings share. Any word that they are asked is a key of `params`.
  class Keyed < Resource
    def method_missing(key, *arguments)
      key.end_with?('?') || !arguments.empty? ? super : self[key.to_s]
    end

    def respond_to_missing?(*)
      false
    end

    def [](*keys)
      keys.flatten.reduce(params) do |value, key|
        case value
        when Hash then value.fetch(key) { value[key.to_s] }
        when Array then key.is_a?(Integer) ? value[key] : value.public_send(key)
        end
      end
    end
    alias value []

    private

    # As in InSpec, a file that is not there leaves out the checks that describe it, and fails any other use.
    def skip_unless_file(path)
      skip_resource("there is no file #{path}") unless Target.run('test', '-f', path).success?
    end

    def read(path)
      Target.read(path) or fail_resource("there is no file #{path}")
    end
  end

  # What json, yaml and ini share. Each takes a path, or content: or command:.
  class Structured < Keyed
    def self.load_yaml(text)
      YAML.respond_to?(:unsafe_load) ? YAML.unsafe_load(text) : YAML.load(text) # rubocop:disable Security/YAMLLoad
    end

    def initialize(source)
      super
      @source = source
      skip_unless_file(source) unless source.is_a?(Hash)
    end

    def params
      @params ||= parse(text) || {}
    end

    private

    def text
      return read(@source) unless @source.is_a?(Hash)

      @source.fetch(:content) { output_of(@source.fetch(:command)) }
    end

    def output_of(command)
      output = Target.shell(command)
      fail_resource("the command printed nothing: #{output.stderr.strip}") if output.stdout.empty?
      output.stdout
    end
  end

  # json
  class Json < Structured
    name 'json'

    private

    def parse(text)
      JSON.parse(text)
    end
  end

  # yaml
  class Yaml < Structured
    name 'yaml'

    private

    def parse(text)
      Structured.load_yaml(text)
    end
  end

  # ini
  class Ini < Structured
    name 'ini'

    private

    def parse(text)
      Settings.parse(text)
    end
  end

  # parse_config: lines of KEY = VALUE under [GROUP] headings, or as its options say.
  class Settings < Keyed
    name 'parse_config'

    DEFAULTS = {
      comment_char: '#', standalone_comments: false, assignment_regex: /^\s*([^=]*?)\s*=\s*(.*?)\s*$/,
      group_re: /\[([^\]]+)\]\s*$/, key_values: 1, multiple_values: false
    }.freeze

    def self.parse(text, options = {})
      new(text, options).params
    end

    attr_reader :content

    def initialize(content, options = {})
      super
      @content = content
      @resource_title = 'parse_config' if content # which may be long, or secret
      @options = DEFAULTS.merge(options)
    end

    def params(*keys)
      @params ||= content.to_s.scrub.lines.each_with_object([{}]) { |line, groups| take(line, groups) }.first
      keys.empty? ? @params : @params.dig(*keys)
    end

    private

    # groups is the whole result, and then each group that has been opened.
    def take(line, groups)
      line = without_comment(line).strip
      if (assignment = @options[:assignment_regex].match(line))
        values = assignment.captures[1, @options[:key_values]]
        store(groups.last, assignment[1], values.size == 1 ? values.first : values)
      elsif (heading = @options[:group_re]&.match(line))
        groups << (groups.first[heading[1]] = Properties.new)
      elsif !line.empty?
        store(groups.last, line, '')
      end
    end

    def without_comment(line)
      start = line.index(@options[:comment_char]) if @options[:comment_char]
      return line if start.nil? || (@options[:standalone_comments] && !line[0, start].strip.empty?)

      line[0, start]
    end

    def store(group, key, value)
      group[key] = @options[:multiple_values] ? [*group[key], value] : value
    end
  end

  # parse_config_file
  class SettingsFile < Settings
    name 'parse_config_file'

    def initialize(path, options = {})
      super(nil, options)
      @path = path
      skip_unless_file(path)
    end

    def content
      read(@path)
    end
  end

  # postfix_conf
  class PostfixConf < SettingsFile
    name 'postfix_conf'

    def initialize(path = '/etc/postfix/main.cf')
      super(path)
    end
  end

  # ssh_config, whose keys are in any case. A key that is given several times has a list.
  class SshConfig < SettingsFile
    name 'ssh_config'

    def initialize(path = '/etc/ssh/ssh_config')
      super(path, assignment_regex: /^\s*(\S+?)\s+(.*?)\s*$/, multiple_values: true)
    end

    def [](key)
      values = params.select { |name, _| name.casecmp?(key) }.values.flatten
      values.size > 1 ? values : values.first
    end
  end

  # sshd_config
  class SshdConfig < SshConfig
    name 'sshd_config'

    def initialize(path = '/etc/ssh/sshd_config')
      super
    end
  end
end
