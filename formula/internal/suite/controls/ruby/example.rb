# frozen_string_literal: true

module Formula
  # What expect(value) gives.
  Expectation = Struct.new(:actual) do
    def to(matcher, message = nil)
      check(matcher, true, message)
    end

    def not_to(matcher, message = nil)
      check(matcher, false, message)
    end
    alias_method :to_not, :not_to

    def check(matcher, wanted, message)
      raise Unknown, "#{Matcher.show(matcher)} is not a matcher" unless matcher.is_a?(Matcher)

      matcher.check(actual, wanted)
    rescue Mismatch => e
      raise Mismatch, [message, e.message].compact.join("\n"), e.backtrace
    end
  end

  # Passes a word that nothing else knows to the control around, where a `def` may have defined it.
  module Enclosed
    def method_missing(word, *arguments, &block)
      return enclosing.send(word, *arguments, &block) if enclosing.respond_to?(word)

      raise Unknown, "formula has no resource or matcher '#{word}'"
    end
    ruby2_keywords :method_missing

    def respond_to_missing?(word, _private = false)
      enclosing.respond_to?(word)
    end
  end

  # One `it` or `its`. property is what `its` names, or nil.
  Check = Struct.new(:group, :title, :property, :options, :block, :place) do
    # Returns nil if the check holds, or else the error.
    def run
      attempts = options.fetch(:retry, 1)
      error = attempt
      while error && !error.is_a?(NotRun) && (attempts -= 1).positive?
        sleep(options.fetch(:retry_wait, 0))
        error = attempt
      end
      error
    end

    def attempt
      raise NotRun, 'a check has no body' unless block

      group.new(property).perform(block)
      nil
    rescue Mismatch, StandardError, ScriptError, SystemExit, SystemStackError => e
      e
    end

    def sensitive?
      group.sensitive
    end

    def to_s
      [group.title, title].compact.join(', ')
    end
  end

  # A describe block is a subclass of this, and each `it` in it runs in an instance, as in RSpec.
  class Example
    include Vocabulary
    include Matchers
    include Enclosed
    extend Vocabulary
    extend Enclosed

    class << self
      attr_accessor :enclosing, :described, :described_class, :title, :sensitive, :checks

      # Evaluates a describe block, and returns its checks.
      def collect(enclosing, described = nil, *flags, &block)
        group = Class.new(self)
        group.enclosing = enclosing
        group.described = described
        group.described_class = described.is_a?(String) ? described_class : described
        group.sensitive = sensitive || flags.include?(:sensitive) || flags.grep(Hash).any? { |flag| flag[:sensitive] }
        group.title = [title, described.to_s].compact.join(', ')
        group.checks = []
        group.class_eval(&block) if block
        group.checks
      end

      def describe(*arguments, &block)
        checks.concat(collect(enclosing, *arguments, &block))
      end
      alias context describe

      def it(title = nil, **options, &block)
        checks << Check.new(self, title, nil, options, block, caller_locations(1, 1).first)
      end
      alias specify it

      def its(property, **options, &block)
        checks << Check.new(self, "its #{property}", property, options, block, caller_locations(1, 1).first)
      end

      def skip(reason)
        it { skip(reason) }
      end

      def subject(name = nil, &block)
        let(:described, &block)
        alias_method(name, :described) if name
      end

      def let(name, &block)
        define_method(name) { @remembered.fetch(name) { @remembered[name] = instance_exec(&block) } }
      end

      %i[before after].each do |moment|
        define_method(moment) do |*, &block|
          outer = instance_method(:"hooks_#{moment}")
          define_method(:"hooks_#{moment}") { outer.bind(self).call + [block] }
        end
      end
    end

    def initialize(property)
      @property = property
      @remembered = {}
    end

    def perform(block)
      hooks_before.each { |hook| instance_exec(&hook) }
      resource = described
      raise NotRun, resource.resource_exception_message if resource.is_a?(Resource) && resource.resource_skipped?

      instance_exec(&block)
    ensure
      hooks_after.reverse_each { |hook| instance_exec(&hook) }
    end

    def described_class
      self.class.described_class
    end

    # A text is the subject only where no describe around it names another.
    def described
      described_class.nil? ? self.class.described : described_class
    end

    def subject
      described
    end

    def expect(actual)
      Expectation.new(actual)
    end

    def is_expected
      expect(property_of(described))
    end

    def should(matcher, message = nil)
      is_expected.to(matcher, message)
    end

    def should_not(matcher, message = nil)
      is_expected.not_to(matcher, message)
    end

    def skip(reason = 'it calls skip')
      raise NotRun, reason
    end

    def method_missing(word, *arguments, &block)
      Matchers.predicate(word, arguments) || super
    end
    ruby2_keywords :method_missing

    def respond_to_missing?(word, _private = false)
      !Matchers.predicate(word, []).nil? || super
    end

    private

    def enclosing
      self.class.enclosing
    end

    def hooks_before
      []
    end
    alias hooks_after hooks_before

    def property_of(value)
      return value if @property.nil?
      return value.is_a?(Hash) ? value.dig(*@property) : value[*@property] if @property.is_a?(Array)

      @property.to_s.split('.').reduce(value) { |outer, name| ask(outer, name) }
    end

    # A name such as gem or system is also a private method of every object, which is not what is meant.
    def ask(value, name)
      value.public_send(name)
    rescue NoMethodError => e
      raise unless e.name.to_s == name

      raise Unknown, "#{Matcher.show(value)} has no property '#{name}'"
    end
  end
end
