# frozen_string_literal: true

require 'shellwords'
require 'tempfile'
require 'timeout'

module Formula
  # The machine under test. Resources reach it only by commands, since ruby may itself run outside its root.
  module Target
    Output = Struct.new(:stdout, :stderr, :exit_status) do
      def success?
        exit_status.zero?
      end
    end

    class << self
      # root is nil where ruby runs inside. no_systemd is why services cannot be checked, or is empty.
      attr_accessor :root, :no_systemd

      # Runs a shell command. It writes to files, since a daemon that it starts would hold a pipe open.
      def shell(command, timeout: nil)
        Tempfile.create('out', __dir__) do |stdout|
          Tempfile.create('err', __dir__) do |stderr|
            status = wait(fork { enter(command, stdout, stderr) }, timeout)
            Output.new(File.read(stdout.path), File.read(stderr.path), status.exitstatus || (128 + status.termsig))
          end
        end
      end

      # Runs a program, with arguments that the shell leaves alone.
      def run(*words)
        shell(words.map(&:to_s).shelljoin)
      end

      # The content of a file, or nil if there is none. A pipe or a device has none.
      def read(path)
        quoted = path.to_s.shellescape
        output = shell("test -f #{quoted} && cat -- #{quoted}")
        output.stdout if output.success?
      end

      def program?(name)
        run('command', '-v', name).success?
      end

      private

      def wait(pid, timeout)
        Timeout.timeout(timeout) { Process.wait2(pid).last }
      rescue Timeout::Error
        Process.kill(:KILL, -pid)
        Process.wait(pid)
        raise Inspec::Exceptions::ResourceFailed, "the command took over #{timeout} seconds"
      end

      def enter(command, stdout, stderr)
        Process.setpgid(0, 0) # so that a timeout ends its children too
        $stdin.reopen(File::NULL)
        Dir.chroot(root) if root
        exec('/bin/sh', '-c', command, chdir: '/', out: stdout, err: stderr, close_others: true)
      rescue SystemCallError => e
        stderr.syswrite(e.message)
        exit!(127)
      end
    end
  end
end
