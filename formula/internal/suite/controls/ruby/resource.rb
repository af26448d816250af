# frozen_string_literal: true

# The names that a profile's own resources use.
module Inspec
  module Exceptions
    class ResourceSkipped < StandardError; end
    class ResourceFailed < StandardError; end
  end

  def self.resource(_version)
    Formula::Resource
  end
end

module Formula
  # Says why a check cannot run.
  NotRun = Inspec::Exceptions::ResourceSkipped

  # Says that a control used a resource, a matcher or a property that we do not have.
  class Unknown < StandardError; end

  # Has a method for each resource. It hides Kernel's methods of the same name, such as system and gem.
  module Vocabulary
    def inspec
      Backend.new(Profile.current)
    end

    def input(name, options = {})
      Profile.current.input(name, options)
    end
    alias attribute input
  end

  # What `inspec` stands for.
  Backend = Struct.new(:profile) do
    include Vocabulary

    def method_missing(name, *)
      raise Unknown, "formula has no resource '#{name}'"
    end

    def respond_to_missing?(*)
      false
    end
  end

  # A mapping whose keys are also properties, as in its('params.Restart').
  class Properties < Hash
    def method_missing(key)
      self[key.to_s]
    end

    def respond_to_missing?(key, _private = false)
      key?(key.to_s)
    end
  end

  # The base of our resources, and of a profile's own.
  class Resource
    class << self
      # With a word, makes that word the resource's name in controls.
      def name(word = nil)
        return super() unless word

        resource = self
        Vocabulary.define_method(word) { |*arguments, &block| resource.build(word, arguments, &block) }
        Vocabulary.send(:ruby2_keywords, word)
      end

      def desc(_text = nil); end

      def example(_text = nil); end

      def supports(platform)
        supported << platform
      end

      def supported
        @supported ||= []
      end

      # A resource that cannot be had is still made, so that only the checks that describe it are left out.
      def build(word, arguments, &block)
        resource = allocate
        resource.instance_variable_set(:@resource_title, [word, *arguments.grep_v(Hash)].join(' '))
        raise NotRun, "the resource #{word} does not support this platform" unless Platform.among?(supported)

        resource.send(:initialize, *arguments, &block)
        resource
      rescue NotRun => e
        abandon(resource, e.message)
      end

      private

      # The resource is only half made, so its answers would say nothing about the machine.
      def abandon(resource, reason)
        resource.skip_resource(reason)
        (public_instance_methods - Resource.public_instance_methods).each do |question|
          resource.define_singleton_method(question) { |*| raise NotRun, reason }
        end
        resource
      end
    end

    attr_reader :resource_exception_message

    def initialize(*); end

    def inspec
      Backend.new(Profile.current)
    end

    def skip_resource(message)
      @resource_exception_message = message
    end

    def fail_resource(message)
      raise Inspec::Exceptions::ResourceFailed, message
    end

    def resource_skipped?
      !resource_exception_message.nil?
    end

    def to_s
      @resource_title || self.class.name
    end

    def inspect
      to_s
    end
  end
end
