# frozen_string_literal: true

# Ruby loads this through RUBYOPT. It logs the lines that run in the changed files, ERB templates among them.
module BehaviorDiffMarks
  REPEAT_SECONDS = 0.02

  # Loading the json gem here would fix its version before Bundler has chosen one.
  def self.read_settings
    strings = File.read(ENV.fetch("BEHAVIORDIFF_MARKS"), encoding: "UTF-8").scan(/"(?:[^"\\]|\\.)*"/)
    strings.map! { |quoted| quoted[1..-2].gsub(/\\(.)/, '\1') }
    [File.open(strings[1], "a"), strings.drop(3).each_slice(2).to_h]
  end

  LOG, PATHS = read_settings
  LOG.sync = true
  LOG.write("\t.rb\n")
  @written = {}

  def self.note(mark)
    now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
    return if now - @written.fetch(mark, 0) < REPEAT_SECONDS

    @written[mark] = now
    LOG.write(mark)
  end

  def self.trace(code, path)
    TracePoint.new(:line) { |event| note("#{path}\t#{event.lineno}\n") }.enable(target: code)
  rescue ArgumentError
    # The code has no line to trace.
    nil
  end

  TracePoint.new(:script_compiled) do |event|
    code = event.instruction_sequence
    path = PATHS[File.expand_path(code.path)]
    trace(code, path) if path
  end.enable
end
