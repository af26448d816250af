# frozen_string_literal: true

module Formula
  # What the resources for packages share. A subclass has `query`, which gives the installed version or nil.
  class Installable < Resource
    def initialize(package, *)
      super
      raise ArgumentError, "#{package.inspect} is not the name of a package" if package.to_s.empty?

      @package = package
    end

    def version
      @version ||= query
    end

    def installed?
      !version.nil?
    end
  end

  # package, from the system's own manager.
  class Package < Installable
    name 'package'

    def held?
      return dpkg_status.first == 'hold' if Platform.facts[:family] == 'debian'

      raise Unknown, "formula has the matcher 'be_held' only for Debian's packages"
    end

    private

    def query
      case Platform.facts.values_at(:family, :name)
      in ['debian', _] then dpkg_status.then { |_, state, version| version if state == 'installed' }
      in ['redhat' | 'fedora' | 'suse', _] then first_line('rpm', '-q', '--qf', '%{VERSION}-%{RELEASE}\n', '--')
      in [_, 'arch'] then first_line('pacman', '-Q', '--')&.split&.last
      in [_, 'alpine'] then first_line('apk', 'info', '-e', '-v')&.delete_prefix("#{@package}-")
      in [_, name] then raise Unknown, "formula has no resource 'package' for #{name}"
      end
    end

    def dpkg_status
      first_line('dpkg-query', '-W', '-f', '${db:Status-Want} ${db:Status-Status} ${Version}\n', '--').to_s.split
    end

    def first_line(*command)
      output = Target.run(*command, @package)
      output.stdout.lines.first&.chomp if output.success?
    end
  end

  # gem
  class RubyGem < Installable
    name 'gem'

    def initialize(package, program = 'gem')
      super
      @program = program
    end

    def versions
      raise NotRun, "the root has no #{@program}" unless Target.program?(@program)

      listing = Target.run(@program, 'list', '--local', '--all', '--exact', @package).stdout
      listing[/^#{Regexp.escape(@package)} \((.*)\)/, 1].to_s.gsub('default: ', '').split(', ')
    end

    private

    def query
      versions.first
    end
  end

  # pip
  class Pip < Installable
    name 'pip'

    def initialize(package, program = 'pip')
      super
      @program = program
    end

    private

    def query
      raise NotRun, "the root has no #{@program}" unless Target.program?(@program)

      Target.run(@program, 'show', @package).stdout[/^Version: (.*)/, 1]
    end
  end

  # yum, for its repositories.
  class Yum < Resource
    name 'yum'

    Repository = Struct.new(:to_s, :settings) do # rubocop:disable Lint/StructNewOverride
      alias_method :inspect, :to_s

      def exist?
        !settings.nil?
      end

      def enabled?
        exist? && %w[1 true yes on].include?(settings.fetch('enabled', '1').downcase)
      end

      %w[baseurl mirrorlist].each { |key| define_method(key) { settings&.fetch(key, nil) } }
    end

    def repos
      sections.keys
    end

    def repo(id)
      Repository.new("yum repo #{id}", sections[id])
    end

    private

    def sections
      Settings.parse(Target.shell('for f in /etc/yum.repos.d/*.repo; do cat "$f"; echo; done').stdout)
    end
  end
end
