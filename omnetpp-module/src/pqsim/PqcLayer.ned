// SPDX-License-Identifier: GPL-2.0-or-later

package org.pqsim;

//
// Protects what the application sends, checks what it receives, and fragments above the 2304 B MSDU.
//
// The protection covers every field that the message's .msg definition declares. A message keeps the length that the
// application gave it, and its frames add the IEEE 1609.2, WSMP, LLC and MAC headers.
//
simple PqcLayer
{
    parameters:
        @display("i=block/encap");

        // "signed" (IEEE 1609.2), "kem-broadcast", "none" for a baseline with the same headers and no
        // cryptography, or "pass-through", which leaves every message as Veins would send it
        string protocol = default("signed");
        // a signature scheme that `pqsim algorithms` lists, or a hybrid "A+B"
        string signature = default("ML-DSA-44");
        // a KEM that `pqsim algorithms` lists, or a hybrid "A+B"
        string kem = default("ML-KEM-512");
        // the right sizes and costs without the computation
        bool modelled = default(false);

        // a beacon carries the certificate if none has for this long, and its digest otherwise; other messages always do
        double certificateInterval @unit(s) = default(450ms);
        // unless it is -1, one in so many beacons carries the certificate instead, whatever the time
        int certificateEvery = default(-1);
        // the class of the beacons, or of a packet inside them; by default veins::DemoSafetyMessage, or on a node that
        // sends none, any class that it broadcasts again within 1.5 s
        string beaconClass = default("");
        // how many verified certificates the node keeps
        int certificateCache = default(256);
        // whether the node asks, in its next message, for certificates that it lacks
        bool requestCertificates = default(false);
        // the partially hybrid scheme: the authority signs each certificate with this scheme too
        string countersignature = default("");
        // whether pseudonyms have implicit certificates; only ECDSA-P256 can
        bool implicitCertificates = default(false);
        // how many authorities' certificates go with a pseudonym's
        int certificateChain = default(0);
        // the chance that the node has an issuer of its own, which no other holds at first
        double unknownIssuers = default(0);
        // how long the node keeps a pseudonym; 0s keeps it for good
        double pseudonymChange @unit(s) = default(300s);
        // a signed message that is older when it arrives is dropped
        double maxAge @unit(s) = default(2s);

        // whether the node announces a KEM key; at least one must, under "kem-broadcast"
        bool announcesKey = default(false);
        // the time between its announcements
        double announceInterval @unit(s) = default(1s);
        // an answer waits for a time drawn within this
        double answerDelay @unit(s) = default(0.5s);
        // how many further announcements the node answers if it gets no confirmation
        int answerRetries = default(3);
        // of announcements, answers and confirmations, which go on the control channel
        int handshakeUserPriority = default(0);

        // the largest MSDU; a larger message goes in fragments
        int largestFrame @unit(B) = default(2304B);
        // a fragmented message gets this share more fragments, from a Reed-Solomon code
        double repairFragments = default(0);

        // how many operations the CPU runs at once
        int cores = default(1);
        // further units that do all the checking of signed messages
        int verifiers = default(0);
        // a message that arrives to find this many operations queued on the CPU is dropped unchecked
        int cpuQueue = default(64);
        // how many of the node's own messages may wait for the CPU; -1 admits all that would wait less than maxAge
        int messageQueue = default(-1);
        // how many fragmented messages the node can collect at once
        int reassemblyBuffers = default(64);
        // the share of the node's messages in which a bit is flipped after they are protected
        double tamper = default(0);

        // a broadcast counts once for each node within this distance
        double range @unit(m) = default(300m);
        // a neighbour is aware of the node while the last beacon that it accepted is at most this old
        double freshness @unit(s) = default(1s);

        // how long after the node appears its steady state begins, unless the run has a warmup-period; by default two
        // rounds of certificates or of announcements, or one round of a count at a beacon a second
        double warmUp @unit(s) = default(protocol == "kem-broadcast" ? 2 * (announceInterval + answerDelay) :
            protocol != "signed" ? 0s : certificateEvery > 0 ? certificateEvery * 1s : 2 * certificateInterval);

        @signal[pqcMessageSent](type=veins::BaseFrame1609_4);
        @statistic[messagesSent](title="messages from the application"; source=pqcMessageSent; record=count);
        @signal[pqcFrameSent](type=pqsim::PqcFrame);
        @statistic[frameBytes](title="frames to the MAC, with its header"; source=packetBytes(pqcFrameSent); unit=B; record=count, sum, max, vector?);
        @signal[pqcMessageDelivered](type=veins::BaseFrame1609_4);
        @statistic[messagesDelivered](title="messages to the application"; source=pqcMessageDelivered; record=count);
        @signal[pqcLatency](type=simtime_t);
        @statistic[latency](title="from the sender's application to the end of the checks"; source=pqcLatency; unit=s; record=mean, max, vector);
        @signal[pqcAccepted](type=bool);
        @statistic[acceptedRatio](title="share of the messages that arrived whole which the application got"; source=pqcAccepted; record=mean, vector?);
        @signal[pqcStartupLatency](type=simtime_t);
        @statistic[startupLatency](title="the latency during the warm-up"; source=pqcStartupLatency; unit=s; autoWarmupFilter=false; record=mean, max, vector);
        @signal[pqcStartupAccepted](type=bool);
        @statistic[startupAcceptedRatio](title="the share accepted during the warm-up"; source=pqcStartupAccepted; autoWarmupFilter=false; record=mean, vector?);
        @signal[pqcTrustTime](type=simtime_t);
        @statistic[trustTime](title="from a neighbour's first frame to its first accepted message"; source=pqcTrustTime; unit=s; autoWarmupFilter=false; record=count, mean, max, vector?);
        @signal[pqcBacklog](type=long);
        @statistic[backlog](title="operations queued on the CPU at each arrival"; source=pqcBacklog; record=mean, max, vector?);
        @signal[pqcHandshakeTime](type=simtime_t);
        @statistic[handshakeTime](title="from the first announcement answered to the confirmation"; source=pqcHandshakeTime; unit=s; autoWarmupFilter=false; record=count, mean, max, vector?);
        @signal[pqcHandshakeFailed](type=string);
        @statistic[handshakesFailed](title="attempts that failed at this node; the signal names the cause"; source=count(pqcHandshakeFailed); autoWarmupFilter=false; record=last);

        @signal[pqcDroppedRejected](type=bool);
        @statistic[droppedRejected](title="messages that failed a cryptographic check, or came unsecured"; source=pqcDroppedRejected; record=count, vector?);
        @signal[pqcDroppedReplayed](type=bool);
        @statistic[droppedReplayed](title="messages that had been accepted before"; source=pqcDroppedReplayed; record=count, vector?);
        @signal[pqcDroppedTooOld](type=bool);
        @statistic[droppedTooOld](title="messages older than maxAge"; source=pqcDroppedTooOld; record=count, vector?);
        @signal[pqcDroppedUnknownCertificate](type=bool);
        @statistic[droppedUnknownCertificate](title="messages that named a certificate which the node lacks"; source=pqcDroppedUnknownCertificate; record=count, vector?);
        @signal[pqcDroppedNoKeys](type=bool);
        @statistic[droppedNoKeys](title="messages of a group whose key the node lacks"; source=pqcDroppedNoKeys; record=count, vector?);
        @signal[pqcDroppedReceiverBacklog](type=bool);
        @statistic[droppedReceiverBacklog](title="arrivals that found the CPU queue full"; source=pqcDroppedReceiverBacklog; record=count, vector?);
        @signal[pqcDroppedSenderBacklog](type=bool);
        @statistic[droppedSenderBacklog](title="own messages that found the message queue full"; source=pqcDroppedSenderBacklog; record=count, vector?);
        @signal[pqcDroppedReassembly](type=bool);
        @statistic[droppedReassembly](title="messages given up for a missing fragment"; source=pqcDroppedReassembly; record=count, vector?);
    gates:
        input upperLayerIn;
        output upperLayerOut;
        input lowerLayerIn;
        output lowerLayerOut;
}
