# frozen_string_literal: true

require 'digest'

module Formula
  # file. As in InSpec, a link has the type, mode and owner of what it leads to.
  class FileResource < Resource
    name 'file'

    TYPES = {
      0o140000 => :socket, 0o120000 => :symlink, 0o100000 => :file, 0o060000 => :block_device,
      0o040000 => :directory, 0o020000 => :character_device, 0o010000 => :pipe
    }.freeze
    CLASSES = { 'owner' => 0o700, 'group' => 0o070, 'other' => 0o007, 'others' => 0o007, 'all' => 0o777 }.freeze
    ACCESS = { 'read' => ['-r', 0o444], 'write' => ['-w', 0o222], 'execute' => ['-x', 0o111] }.freeze

    attr_reader :path

    def initialize(path)
      super
      @path = path.to_s
    end

    %i[type mode size uid gid owner group mtime].each { |field| define_method(field) { status[field] } }

    (TYPES.values - [:symlink]).each { |kind| define_method("#{kind}?") { type == kind } }

    { suid: 0o4000, setuid: 0o4000, sgid: 0o2000, setgid: 0o2000, sticky: 0o1000 }.each do |word, bit|
      [word, "#{word}?"].each { |method| define_method(method) { mode.to_i.anybits?(bit) } }
    end

    { readable?: 'read', writable?: 'write', executable?: 'execute' }.each do |method, access|
      define_method(method) { |by = nil, by_user = nil| allowed?(access, by: by, by_user: by_user) }
    end

    def exist?
      !type.nil?
    end

    def symlink?
      Target.run('test', '-L', path).success?
    end

    def link_path
      Target.run('readlink', '-f', '--', path).stdout.chomp if symlink?
    end

    def shallow_link_path
      Target.run('readlink', '--', path).stdout.chomp if symlink?
    end

    def linked_to?(target)
      link_path == target
    end

    def owned_by?(name)
      owner == name
    end

    def grouped_into?(name)
      group == name
    end

    def mode?(bits)
      mode == bits
    end

    def more_permissive_than?(limit)
      exist? && mode.anybits?(0o777 & ~Integer(limit, 8))
    end

    def allowed?(access, by: nil, by_user: nil)
      flag, bits = ACCESS.fetch(access)
      return Target.run('su', '-s', '/bin/sh', '-c', ['test', flag, path].shelljoin, by_user).success? if by_user

      mode.to_i.anybits?(bits & CLASSES.fetch(by || 'all'))
    end

    def mounted?
      Target.run('mountpoint', '-q', '--', path).success?
    end

    def basename
      File.basename(path)
    end

    def content
      Target.read(path)
    end

    def content_as_json
      JSON.parse(content)
    end

    def content_as_yaml
      Structured.load_yaml(content)
    end

    def md5sum
      content&.then { |text| Digest::MD5.hexdigest(text) }
    end

    def sha256sum
      content&.then { |text| Digest::SHA256.hexdigest(text) }
    end

    private

    def status
      @status ||= parse_status(Target.run('stat', '-L', '-c', '%f:%s:%u:%g:%Y:%U:%G', '--', path).stdout)
    end

    def parse_status(line)
      return {} if line.empty?

      bits, *numbers, owner, group = line.chomp.split(':')
      fields = %i[size uid gid mtime].zip(numbers.map(&:to_i)).to_h
      fields.merge(type: TYPES[bits.hex & 0o170000], mode: bits.hex & 0o7777, owner: owner, group: group)
    end
  end

  # directory, which exists only if it is one.
  class Directory < FileResource
    name 'directory'

    def exist?
      directory?
    end
  end
end
