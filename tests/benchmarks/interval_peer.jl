# Times IntervalMDP.jl 0.6 for interval_benchmark, on the PRISM files whose stems are the arguments.
#
# For each it prints the CPU seconds to load, then the seconds and the value at the start for the
# discounted total, then the same for the property. Compilation is left out.

using IntervalMDP, IntervalMDP.Data

cpu_seconds() = ccall(:clock, Clong, ()) / 1e6

# The least time of several runs, or of one if it is long.
function timed(work)
    least, spent = Inf, 0.0
    while true
        start = cpu_seconds()
        result = work()
        seconds = cpu_seconds() - start
        least, spent = min(least, seconds), spent + seconds
        spent > 0.3 && return least, result
    end
end

function measure(stem)
    load_seconds, problem = timed(() -> read_prism_file(stem))
    model = system(problem)
    rewards = [7919 * state % 1000 / 1000 for state in 0:(num_states(model) - 1)]
    discounted = Specification(InfiniteTimeReward(rewards, 0.95, 1e-6), Pessimistic, Maximize)
    figures = [load_seconds]
    for goal in (discounted, specification(problem))
        seconds, solution = timed(() -> solve(VerificationProblem(model, goal)))
        push!(figures, seconds, value_function(solution)[first(initial_states(model))])
    end
    return figures
end

# Each kind of property is compiled on the first model, which is small.
let model = system(read_prism_file(ARGS[1]))
    measure(ARGS[1])
    for direction in (Maximize, Minimize)
        goal = Specification(InfiniteTimeReachAvoid([1], [2], 1e-6), Pessimistic, direction)
        solve(VerificationProblem(model, goal))
    end
end
for stem in ARGS
    println(join(measure(stem), " "))
    flush(stdout)
end
