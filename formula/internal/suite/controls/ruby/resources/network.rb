# frozen_string_literal: true

module Formula
  # port. It reads /proc, since ruby shares the network and the processes of the root, which may have no ss.
  class Port < Resource
    name 'port'

    Listener = Struct.new(:protocol, :address, :port, :inode)

    # The state that a socket which waits for peers has in each table.
    LISTENING = { 'tcp' => '0A', 'tcp6' => '0A', 'udp' => '07', 'udp6' => '07' }.freeze

    # Takes a port, or an address and a port.
    def initialize(*address, port)
      super
      @address = address.first
      @port = Integer(port.to_s, 10)
    end

    def listening?
      listeners.any?
    end

    def protocols
      listeners.map(&:protocol).uniq
    end

    def addresses
      listeners.map(&:address).uniq
    end

    def pids
      sockets = listeners.map { |listener| "socket:[#{listener.inode}]" }
      Dir.glob('/proc/[0-9]*/fd/*').filter_map do |link|
        link[/\d+/].to_i if sockets.include?(File.readlink(link))
      rescue SystemCallError
        nil # it has been closed
      end.uniq
    end

    def processes
      pids.map { |pid| File.read("/proc/#{pid}/comm").chomp }.uniq
    end

    private

    def listeners
      all = LISTENING.keys.select { |protocol| File.exist?("/proc/net/#{protocol}") }.flat_map { |it| table(it) }
      found = all.select { |listener| listener.port == @port }.map { |listener| as_ipv4(listener) || listener }
      found.select { |listener| [nil, listener.address].include?(@address) }
    end

    # InSpec counts an IPv6 socket that takes IPv4 too as an IPv4 one, where the root has ss to tell it so.
    def as_ipv4(listener)
      return unless listener.protocol.end_with?('6')

      line = Target.run('ss', '-tulne').stdout[/^.* ino:#{listener.inode} .*$/]
      return unless line&.include?('v6only:0')

      address = listener.address == '::' ? '0.0.0.0' : listener.address.delete_prefix('::ffff:')
      Listener.new(listener.protocol.chop, address, listener.port, listener.inode)
    end

    def table(protocol)
      rows = File.readlines("/proc/net/#{protocol}").drop(1).map(&:split)
      rows.select { |row| row[3] == LISTENING[protocol] }.map do |row|
        address, port = row[1].split(':')
        Listener.new(protocol, decode(address), port.hex, row[9])
      end
    end

    # The kernel writes an address as 32-bit numbers in its own byte order.
    def decode(hex)
      require 'ipaddr'
      IPAddr.new_ntoh(hex.scan(/.{8}/).map(&:hex).pack('L*')).to_s
    end
  end

  # http
  class Http < Resource
    name 'http'

    OPTIONS = %i[method headers data params auth ssl_verify open_timeout read_timeout enable_remote_worker].freeze

    def initialize(url, options = {})
      super
      unknown = options.keys - OPTIONS
      raise Unknown, "formula's http has no option '#{unknown.first}'" if unknown.any?

      @url = url
      @options = options
    end

    def status
      response.code.to_i
    end

    def body
      response.body.to_s.dup.force_encoding('UTF-8')
    end

    def headers
      Headers.new(response)
    end

    # Lets a check say its('headers.Content-Type').
    Headers = Struct.new(:response) do
      def [](name)
        response[name.to_s]
      end
      alias_method :method_missing, :[]
    end

    private

    def response
      require 'net/http'
      uri = URI(@url)
      uri.query = URI.encode_www_form(@options[:params]) if @options[:params]
      @response ||= Net::HTTP.start(uri.hostname, uri.port, nil, connection(uri)) { |http| http.request(request(uri)) }
    end

    def connection(uri)
      settings = { use_ssl: uri.scheme == 'https' }.merge(@options.slice(:open_timeout, :read_timeout))
      settings[:verify_mode] = OpenSSL::SSL::VERIFY_NONE if @options[:ssl_verify] == false
      settings
    end

    def request(uri)
      request = Net::HTTP.const_get(@options.fetch(:method, 'GET').capitalize).new(uri, @options[:headers])
      request.basic_auth(*@options[:auth].values_at(:user, :pass)) if @options[:auth]
      request.body = @options[:data]
      request
    end
  end

  # iptables
  class Iptables < Resource
    name 'iptables'

    def initialize(options = {})
      super
      @options = options
    end

    def has_rule?(rule)
      rules.any? { |line| line.casecmp?(rule) }
    end

    def rules
      output = Target.run(program, '-t', @options.fetch(:table, 'filter'), '-S', *@options[:chain])
      fail_resource("#{program} failed: #{output.stderr.strip}") unless output.success?
      output.stdout.lines.map(&:strip)
    end

    private

    def program
      'iptables'
    end
  end

  # ip6tables
  class Ip6tables < Iptables
    name 'ip6tables'

    private

    def program
      'ip6tables'
    end
  end
end
