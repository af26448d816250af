# frozen_string_literal: true

module Formula
  # How matchers compare values.
  module Compare
    DECIMAL = /\A-?(0+|[1-9]\d*)\Z/.freeze
    TRUTH = { 'true' => true, 'false' => false }.freeze

    class << self
      # Ruby's own comparison, or nil for values that it cannot compare.
      def strictly(actual, operator, expected)
        actual.public_send(operator, expected) ? true : false
      rescue NoMethodError, ArgumentError
        nil
      end

      # cmp: a list of one is its item, case does not count, and a text may spell a number, a mode or a truth value.
      def loosely(actual, operator, expected)
        actual = actual.first if actual.is_a?(Array) && actual.size == 1 && !expected.is_a?(Array)
        return searchable?(actual) && expected.match?(actual.to_s.scrub) if expected.is_a?(Regexp)

        actual, expected = in_common(actual, operator, expected)
        strictly(actual, operator, expected) || false
      end

      def octal?(value)
        value.is_a?(String) && value.match?(/\A0+[0-7]+\Z/)
      end

      # include: a part of a text, an item of a list, or a key or some entries of a mapping.
      def holds?(whole, part)
        return holds_entries?(whole, part) if whole.is_a?(Hash)
        return part.match?(whole.scrub) if whole.is_a?(String) && part.is_a?(Regexp)

        whole.include?(part) || (whole.is_a?(Enumerable) && whole.any? { |item| Matcher.fits?(part, item) })
      end

      # start_with and end_with: the items at one end of a list, or a part at one end of a text.
      def at_edge?(whole, parts, items, text_test)
        return Matcher.fits?(parts.flatten(1), whole.public_send(items, parts.flatten(1).size)) if whole.is_a?(Array)

        whole.public_send(text_test, *parts) if whole.respond_to?(text_test) && parts.size == 1
      end

      # Whether each expected item fits an item of its own, with none left over.
      def same_items?(items, expected)
        return false unless items.size == expected.size
        return true if items.tally == expected.tally

        partners = {}
        expected.each_index.all? { |index| pair(index, expected, items, partners, []) }
      end

      private

      # Finds an item for one that is expected. It may take another's, if that one finds a new item.
      def pair(index, expected, items, partners, tried)
        items.each_index.any? do |item|
          next false if tried.include?(item) || !Matcher.fits?(expected[index], items[item])

          tried << item
          next false if partners.key?(item) && !pair(partners[item], expected, items, partners, tried)

          partners[item] = index
        end
      end

      def holds_entries?(whole, part)
        return whole.keys.any? { |key| Matcher.fits?(part, key) } unless part.is_a?(Hash)

        part.all? { |key, value| whole.key?(key) && Matcher.fits?(value, whole[key]) }
      end

      def searchable?(value)
        value.is_a?(String) || value.is_a?(Integer)
      end

      # Both values, brought to one type where one of them spells the other's.
      def in_common(actual, operator, expected)
        actual = actual.to_s if actual.is_a?(Symbol) && expected.is_a?(String)
        return texts_in_common(actual, operator, expected) if actual.is_a?(String) && expected.is_a?(String)
        return [read_as(expected, actual), expected] if actual.is_a?(String)
        return [actual, expected] unless expected.is_a?(String)

        [actual, spelled(expected, actual)]
      end

      def texts_in_common(actual, operator, expected)
        texts = [actual, expected]
        return texts.map { |text| text.downcase(:ascii) } if operator == :==

        texts.all? { |text| Gem::Version.correct?(text) } ? texts.map { |text| Gem::Version.new(text) } : texts
      end

      # What was found, as the type of what is expected.
      def read_as(expected, text)
        case expected
        when Integer then text.match?(DECIMAL) ? text.to_i : text
        when Float then Float(text, exception: false) || text
        when true, false then TRUTH.fetch(text, text)
        else text
        end
      end

      # What is expected, as the type of what was found.
      def spelled(text, actual)
        return TRUTH.fetch(text.downcase, text) if [true, false].include?(actual)
        return text unless actual.is_a?(Integer)
        return text.to_i if text.match?(DECIMAL)

        octal?(text) ? text.to_i(8) : text
      end
    end
  end
end
