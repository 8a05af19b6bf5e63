#include "pqsim-bench/src/caller.h"

#include "pqsim-bridge/src/lib.rs.h"

#include <chrono>
#include <map>
#include <stdexcept>
#include <string>

namespace pqsim::bench
{

uint64_t
time_through_bridge(rust::Str algorithm, rust::Str operation, uint64_t calls)
{
    // Other keys each time, since the time to sign depends on the key.
    static uint64_t run = 0;
    rust::Box<World> world = new_ns3_world(1, run++);
    world->add_node(0, {"esp32-p4", "central", -1, false, false});
    int64_t now = 0;
    auto compute = [&](Operation what, const Operands& operands) {
        Computed result = world->compute(now, 0, what, operands);
        now = result.done;
        if (!result.ok)
        {
            throw std::runtime_error("an operation failed");
        }
        return result;
    };
    using Bytes = rust::Slice<const uint8_t>;
    auto view = [](const rust::Vec<uint8_t>& bytes) { return Bytes(bytes.data(), bytes.size()); };

    const uint8_t text[64] = {};
    const Bytes message(text, sizeof text);
    const Computed keys = compute(Operation::Keygen, {algorithm, {}, {}, {}});
    const Operands encaps{algorithm, view(keys.public_bytes), {}, {}};
    const Operands sign{algorithm, view(keys.secret_bytes), message, {}};
    Computed made{};
    if (operation == "decaps" || operation == "verify")
    {
        made = operation == "decaps" ? compute(Operation::Encaps, encaps)
                                     : compute(Operation::Sign, sign);
    }
    const std::map<std::string, std::pair<Operation, Operands>> calling = {
        {"keygen", {Operation::Keygen, {algorithm, {}, {}, {}}}},
        {"encaps", {Operation::Encaps, encaps}},
        {"decaps",
         {Operation::Decaps, {algorithm, view(keys.secret_bytes), view(made.public_bytes), {}}}},
        {"sign", {Operation::Sign, sign}},
        {"verify",
         {Operation::Verify,
          {algorithm, view(keys.public_bytes), message, view(made.public_bytes)}}},
    };
    const auto [what, operands] = calling.at(std::string(operation));

    const auto start = std::chrono::steady_clock::now();
    for (uint64_t call = 0; call < calls; call++)
    {
        compute(what, operands);
    }
    return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
}

} // namespace pqsim::bench
