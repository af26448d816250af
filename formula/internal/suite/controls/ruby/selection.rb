# frozen_string_literal: true

module Formula
  # The names and /patterns/ by which a kitchen file picks controls. With none, it picks them all.
  class Selection
    def initialize(names)
      @names = names
    end

    def of(controls)
      return controls if @names.empty?

      picked = controls.select { |control| control.is_a?(Profile::Loading) || picks?(control) }
      picked.any?(Profile::Loading) ? picked : picked + unmatched(picked)
    end

    private

    def picks?(control)
      @names.any? { |name| fits?(name, control) }
    end

    def fits?(name, control)
      pattern = name[%r{\A/(.*)/\z}, 1]
      pattern ? Regexp.new(pattern).match?(control.name) : name == control.name
    end

    # A control for each name that picks nothing, since a misspelt one would otherwise go unnoticed.
    def unmatched(controls)
      @names.reject { |name| controls.any? { |control| fits?(name, control) } }.map do |name|
        control = Control.new(name, nil, ['', 0])
        control.leave_out('the kitchen file names it, and no profile has it')
        control
      end
    end
  end
end
