// SPDX-License-Identifier: GPL-2.0-or-later

#pragma once

#include "veins/modules/messages/BaseFrame1609_4_m.h"

#include <cstdint>
#include <vector>

namespace pqsim {

/** What PqcLayer hands to the MAC: one WSM, with the length of the whole 802.11 frame. */
class PqcFrame : public veins::BaseFrame1609_4 {
public:
    explicit PqcFrame(const char* name = nullptr);
    PqcFrame(const PqcFrame& other);
    PqcFrame& operator=(const PqcFrame&) = delete;
    ~PqcFrame() override;

    PqcFrame* dup() const override;

    /**
     * The application's message, in a broadcast's last frame and in each of a unicast's or of a message with
     * repair fragments. Receivers check its fields as
     * they find them here.
     */
    veins::BaseFrame1609_4* getOriginal() const;
    void setOriginal(veins::BaseFrame1609_4* message);
    veins::BaseFrame1609_4* removeOriginal();

    /** The WSM. Zeros stand for the application's payload. */
    std::vector<uint8_t> wsm;
    /** The link's source address, which changes with the pseudonym. Veins' MAC keeps its own, for unicasts. */
    uint64_t source = 0;
    /** The node, for the accounts. */
    uint32_t sender = 0;
    bool handshake = false;
    /** The same in all frames of one message. */
    int64_t message = -1;
    /** The frame's own number, for the accounts. */
    int64_t label = -1;
    /** When the application sent the message, for the statistics. */
    omnetpp::simtime_t generated;

private:
    veins::BaseFrame1609_4* original = nullptr;
};

} // namespace pqsim
