# frozen_string_literal: true

module Formula
  # platform and os, under the names that InSpec gives distributions.
  class Platform < Resource
    name 'platform'
    name 'os'

    NAMES = {
      'rhel' => 'redhat', 'ol' => 'oracle', 'amzn' => 'amazon', 'sles' => 'suse',
      'opensuse-leap' => 'opensuse', 'opensuse-tumbleweed' => 'opensuse'
    }.freeze
    FAMILIES = {
      'debian' => %w[debian ubuntu linuxmint raspbian kali],
      'redhat' => %w[redhat centos rocky almalinux oracle amazon scientific],
      'fedora' => %w[fedora],
      'suse' => %w[suse opensuse]
    }.freeze
    # These have the point release, which os-release leaves out.
    RELEASE_FILES = {
      'debian' => '/etc/debian_version', 'centos' => '/etc/redhat-release', 'gentoo' => '/etc/gentoo-release'
    }.freeze

    class << self
      def facts
        @facts ||= begin
          fields = os_release
          name = NAMES.fetch(fields['ID'], fields['ID'] || 'linux')
          family = FAMILIES.find { |_, members| members.include?(name) }&.first || 'linux'
          { name: name, family: family, families: [family, 'linux', 'unix', 'os'].uniq,
            release: release(name, fields), arch: Target.run('uname', '-m').stdout.strip }
        end
      end

      # Whether this platform is one that `supports` lists. An empty list has them all.
      def among?(supported)
        entries = supported.map { |entry| entry.is_a?(String) ? { platform: entry } : entry }
        entries.empty? || entries.any? { |entry| entry.all? { |key, value| fits?(key.to_s, value.to_s) } }
      end

      private

      def os_release
        text = Target.read('/etc/os-release') || Target.read('/usr/lib/os-release') || ''
        text.scan(/^(\w+)=["']?(.*?)["']?$/).to_h
      end

      def release(name, fields)
        exact = Target.read(RELEASE_FILES[name])&.slice(/\d[\d.]*/) if RELEASE_FILES.key?(name)
        exact || fields['VERSION_ID'] || Target.run('uname', '-r').stdout.strip
      end

      def fits?(key, value)
        case key.tr('_', '-')
        when 'platform-name', 'os-name' then File.fnmatch?(value, facts[:name])
        when 'platform-family', 'os-family' then facts[:families].include?(value)
        when 'platform', 'os' then facts[:name] == value || facts[:families].include?(value)
        when 'release' then File.fnmatch?(value, facts[:release])
        end
      end
    end

    %i[name family families release arch].each { |fact| define_method(fact) { self[fact] } }

    %w[aix bsd darwin debian fedora hpux linux redhat solaris suse unix windows].each do |family|
      define_method("#{family}?") { in_family?(family) }
    end

    def [](fact)
      params[fact.to_sym]
    end

    def params
      Platform.facts
    end

    def in_family?(family)
      families.include?(family)
    end

    def platform?(word)
      name == word || in_family?(word)
    end
  end
end
