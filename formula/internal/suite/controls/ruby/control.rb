# frozen_string_literal: true

module Formula
  # One control: the checks that it declares, and what became of them.
  class Control
    # What evaluating a profile's Ruby may raise.
    ERRORS = [StandardError, ScriptError, SystemExit, SystemStackError].freeze

    attr_reader :name, :profile

    # place is the file and line that declare it.
    def initialize(name, profile, place)
      @name = name.to_s
      @profile = profile
      @place = place
      @groups = []
      @failures = []
      @checks_run = 0
    end

    # Keeps every check from running, those that were declared before too.
    def leave_out(reason)
      @not_run = reason
      @groups.clear
      @failures.clear
    end

    # Adds alternatives, of which one must hold. Each is a block that returns checks.
    def add(*alternatives)
      @groups << alternatives
    end

    # Evaluates a profile's Ruby. An error in it is the control's failure.
    def guard
      yield
    rescue *ERRORS => e
      note(e, nil, @place)
    end

    def run
      started = Process.clock_gettime(Process::CLOCK_MONOTONIC)
      Profile.current = profile
      @groups.each { |alternatives| guard { judge(alternatives) } }
      @not_run ||= 'it has no checks' if @checks_run.zero? && @failures.empty?
      {
        name: text(name), file: @place[0], line: @place[1], failures: @failures, not_run: text(@not_run),
        seconds: Process.clock_gettime(Process::CLOCK_MONOTONIC) - started
      }
    end

    private

    def judge(alternatives)
      errors = alternatives.map(&:call).reject(&:empty?).flat_map do |checks|
        found = errors_of(checks)
        return nil if found.empty?

        found
      end
      errors.each { |error, check| note(error, check, [check.place.path, check.place.lineno]) }
    end

    # Runs checks, and pairs each error with its check.
    def errors_of(checks)
      @checks_run += checks.size
      checks.map { |check| [check.run, check] }.select(&:first)
    end

    def note(error, check, fallback)
      return @not_run ||= error.message if error.is_a?(NotRun)

      file, line = place_of(error) || fallback
      said = check&.sensitive? ? 'it is marked :sensitive, so what was expected and found is hidden' : wording(error)
      @failures << { file: file, line: line, message: text([check.to_s, said].reject(&:empty?).join(': ')) }
    end

    def wording(error)
      return error.message if error.is_a?(Mismatch) || error.is_a?(Unknown)

      "#{error.message.sub(/\A\S+\.rb:\d+: /, '')} (#{error.class})"
    end

    # The innermost line of the profile's own files that the error passed through.
    def place_of(error)
      lines = error.is_a?(SyntaxError) ? error.message.lines : error.backtrace
      places = lines.filter_map { |line| line.match(%r{\A(/.+?\.rb):(\d+)}) }
      place = places.find { |found| Profile.owns?(found[1]) }
      [place[1], place[2].to_i] if place
    end

    def text(string)
      string.to_s.dup.force_encoding('UTF-8').scrub
    end
  end

  # What describe.one collects its alternatives with.
  Alternatives = Struct.new(:scope) do
    def one(&block)
      scope.any_of(&block)
    end
  end

  # What `self` is in a file of controls, and in the body of each control.
  class Scope
    include Vocabulary
    include Enclosed

    # What the scopes of a profile share. controls and not_run are the current file's, and
    # control is the one whose body is being evaluated.
    State = Struct.new(:profile, :controls, :control, :alternatives, :not_run)

    def initialize(state, enclosing = Object.new)
      @formula_state = state
      @formula_enclosing = enclosing
    end

    def control(name, *, &body)
      state = @formula_state
      place = caller_locations(1, 1).first
      state.control = Control.new(name, state.profile, [place.path, place.lineno])
      state.controls << state.control
      state.control.guard { catch(:not_run) { Scope.new(state, self).instance_eval(&body) } } if body
    ensure
      state.control = nil
    end

    def describe(*described, &block)
      return Alternatives.new(self) if described.empty? && !block

      checks = -> { Example.collect(self, *described, &block) }
      return @formula_state.alternatives << checks if @formula_state.alternatives

      current_control(described.first).add(checks)
    end

    def any_of
      @formula_state.alternatives = []
      yield
      current_control('describe.one').add(*@formula_state.alternatives)
    ensure
      @formula_state.alternatives = nil
    end

    def only_if(message = nil, **)
      return if yield

      reason = ['only_if is false', message].compact.join(': ')
      return @formula_state.not_run = reason unless @formula_state.control

      @formula_state.control.leave_out(reason)
      throw :not_run
    end
    alias only_applicable_if only_if

    def include_controls(name, &block)
      @formula_state.controls.concat(@formula_state.profile.borrow(name, all: true, &block))
    end

    def require_controls(name, &block)
      @formula_state.controls.concat(@formula_state.profile.borrow(name, all: false, &block))
    end

    # These describe a control to its readers.
    %i[title desc impact tag ref].each { |word| define_method(word) { |*| nil } }

    def inspect
      'the control'
    end

    private

    def enclosing
      @formula_enclosing
    end

    # A describe outside any control is a control of its own.
    def current_control(described)
      state = @formula_state
      return state.control if state.control

      place = caller_locations.find { |location| Profile.owns?(location.path) }
      Control.new(described, state.profile, [place.path, place.lineno]).tap { |control| state.controls << control }
    end
  end
end
