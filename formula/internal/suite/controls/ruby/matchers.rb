# frozen_string_literal: true

require_relative 'compare'

module Formula
  # Says that a check did not hold. As in RSpec, a control's own `rescue` does not catch it.
  class Mismatch < Exception; end # rubocop:disable Lint/InheritException

  # One expectation. Its test gives nil for a value that it cannot judge, which fails should and should_not alike.
  class Matcher
    # negation is the test for should_not, where that is more than the opposite.
    def initialize(description, negation: nil, &test)
      @description = description
      @test = test
      @negation = negation
    end

    attr_reader :description
    alias inspect description

    def check(actual, wanted)
      verdict = @test.call(actual)
      verdict = !@negation.call(actual) if !wanted && @negation && !verdict.nil?
      return if verdict == wanted

      raise Mismatch, "expected #{wanted ? 'to' : 'not to'} #{description}\n#{explain(actual)}"
    end

    def holds?(actual)
      @test.call(actual) == true
    end
    # Lets one matcher stand inside another, as in include(match(/x/)).
    alias === holds?

    def and(other)
      joined('and', other) { |actual| holds?(actual) && other.holds?(actual) }
    end

    def or(other)
      joined('or', other) { |actual| holds?(actual) || other.holds?(actual) }
    end

    private

    def joined(word, other, &test)
      refusal = ->(_) { raise Unknown, "should_not cannot take matchers that '#{word}' joins" }
      Matcher.new("#{description} #{word} #{other.description}", negation: refusal, &test)
    end

    def explain(actual)
      "found: #{Matcher.show(actual)}"
    end

    class << self
      def show(value)
        text = value.inspect
        text.size > 2000 ? "#{text[0, 2000]}... (#{text.size} characters)" : text
      end

      # Whether a value is, or is described by, the expected one.
      def fits?(expected, actual)
        return fits_each?(expected, actual) if expected.is_a?(Array) && actual.is_a?(Array)
        return fits_values?(expected, actual) if expected.is_a?(Hash) && actual.is_a?(Hash)

        expected === actual || actual == expected # rubocop:disable Style/CaseEquality
      end

      def fits_each?(expected, actual)
        expected.size == actual.size && expected.zip(actual).all? { |pair| fits?(*pair) }
      end

      def fits_values?(expected, actual)
        expected.size == actual.size && expected.all? { |key, value| actual.key?(key) && fits?(value, actual[key]) }
      end
    end
  end

  # eq, which points at the first line that differs in a long text.
  class Equality < Matcher
    def initialize(expected)
      @expected = expected
      super("eq #{long? ? "a text of #{expected.lines.size} lines" : Matcher.show(expected)}") { |it| it == expected }
    end

    private

    def long?
      @expected.is_a?(String) && @expected.lines.size > 3
    end

    def explain(actual)
      return super unless long? && actual.is_a?(String) && actual != @expected

      wanted = @expected.lines
      found = actual.lines
      index = (0..wanted.size).find { |i| wanted[i] != found[i] }
      "line #{index + 1} should be: #{Matcher.show(wanted[index])}\nfound: #{Matcher.show(found[index])}"
    end
  end

  # A matcher that asks the value itself, as be_file asks file? and have_rule asks has_rule?.
  class Predicate < Matcher
    # The property that says what was found, where a predicate is false.
    EVIDENCE = {
      owned_by?: :owner, grouped_into?: :group, linked_to?: :link_path, file?: :type, directory?: :type,
      symlink?: :type, running?: :state, enabled?: :state
    }.freeze

    def initialize(word, method, arguments)
      @word = word
      @method = method
      @arguments = arguments
      super([word, *arguments.map(&:inspect)].join(' ')) { |actual| ask(actual) ? true : false }
    end

    def by(whom)
      Predicate.new("#{@word} by", @method, [whom])
    end

    def by_user(user)
      Predicate.new("#{@word} by", @method, [nil, user])
    end

    private

    def ask(actual)
      method = [@method, @method.to_s.sub(/\?\z/, 's?')].find { |name| actual.respond_to?(name) }
      raise Unknown, "formula has no matcher '#{@word}' for #{Matcher.show(actual)}" unless method

      @answer = actual.public_send(method, *@arguments)
    end

    def explain(actual)
      return super unless actual.is_a?(Resource)

      property = EVIDENCE[@method]
      return "found: #{@method} is #{@answer.inspect}" unless property && actual.respond_to?(property)

      "found: #{property} is #{actual.public_send(property).inspect}"
    end
  end

  # The matchers that a check may name.
  module Matchers
    def eq(expected)
      Equality.new(expected)
    end

    def cmp(*expected)
      return Operators.new('cmp') { |*comparison| Compare.loosely(*comparison) } if expected.empty?

      Comparison.new('cmp', :==, expected.first) { |*comparison| Compare.loosely(*comparison) }
    end

    def be(*expected)
      return Operators.new('be') { |*comparison| Compare.strictly(*comparison) } if expected.empty?

      equal(expected.first)
    end

    def match(expected)
      Matcher.new("match #{expected.inspect}") do |actual|
        pattern = expected.is_a?(String) || expected.is_a?(Regexp)
        actual = actual.scrub if actual.is_a?(String)
        Matcher.fits?(expected, actual) || (pattern && actual.respond_to?(:match) && !actual.match(expected).nil?)
      end
    end

    def include(*parts)
      none = ->(actual) { parts.none? { |part| Compare.holds?(actual, part) } }
      Matcher.new("include #{parts.map { |part| Matcher.show(part) }.join(', ')}", negation: none) do |actual|
        parts.all? { |part| Compare.holds?(actual, part) } if actual.respond_to?(:include?)
      end
    end

    def be_in(list)
      items = ->(actual) { actual.is_a?(Array) ? actual : [actual] }
      none = ->(actual) { items.call(actual).none? { |item| list.include?(item) } }
      Matcher.new("be_in #{list.inspect}", negation: none) { |it| items.call(it).all? { |item| list.include?(item) } }
    end

    def contain_exactly(*items)
      match_array(items)
    end

    def exist(*arguments)
      Predicate.new('exist', :exist?, arguments)
    end

    {
      eql: ->(actual, expected) { actual.eql?(expected) },
      equal: ->(actual, expected) { actual.equal?(expected) },
      be_a: ->(actual, kind) { actual.is_a?(kind) },
      be_an: ->(actual, kind) { actual.is_a?(kind) },
      be_nil: ->(actual) { actual.nil? },
      be_truthy: ->(actual) { actual ? true : false },
      be_falsey: ->(actual) { !actual },
      be_falsy: ->(actual) { !actual },
      be_between: ->(actual, low, high) { actual&.between?(low, high) },
      start_with: ->(actual, *start) { Compare.at_edge?(actual, start, :first, :start_with?) },
      end_with: ->(actual, *ending) { Compare.at_edge?(actual, ending, :last, :end_with?) },
      match_array: ->(actual, items) { Compare.same_items?(actual.to_a, items) if actual.is_a?(Enumerable) },
      contain_duplicates: ->(actual) { actual.uniq.size < actual.size },
      all: ->(actual, matcher) { actual&.all?(matcher) }
    }.each do |word, test|
      define_method(word) do |*expected|
        Matcher.new([word, *expected.map(&:inspect)].join(' ')) { |actual| test.call(actual, *expected) }
      end
    end

    # The matcher that a word such as be_a_file or have_rule stands for, or nil.
    def self.predicate(word, arguments)
      case word
      when /\Abe_(?:an?_)?(.+)/ then Predicate.new(word, :"#{Regexp.last_match(1)}?", arguments)
      when /\Ahave_(.+)/ then Predicate.new(word, :"has_#{Regexp.last_match(1)}?", arguments)
      end
    end
  end

  # cmp or be, with an operator and the value to compare with.
  class Comparison < Matcher
    def initialize(word, operator, expected)
      @octal = Compare.octal?(expected)
      description = [word, (operator unless operator == :==), expected.inspect].compact.join(' ')
      super(description) { |actual| yield(actual, operator, expected) }
    end

    private

    def explain(actual)
      @octal && actual.is_a?(Integer) ? format('found: 0%o', actual) : super
    end
  end

  # cmp or be alone, which an operator may follow, as in `be > 1`.
  class Operators < Matcher
    def initialize(word, &compare)
      @word = word
      @compare = compare
      super(word) { |actual| (actual ? true : false) if word == 'be' } # cmp alone compares with nothing
    end

    %i[== != < <= > >= === =~].each do |operator|
      define_method(operator) { |expected| Comparison.new(@word, operator, expected, &@compare) }
    end
  end
end
