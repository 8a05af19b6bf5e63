// SPDX-License-Identifier: GPL-2.0-only

#ifndef PQC_FAST_CHANNEL_H
#define PQC_FAST_CHANNEL_H

#include "ns3/single-model-spectrum-channel.h"

#include <memory>
#include <string>

namespace ns3
{

/**
 * A SingleModelSpectrumChannel for 802.15.4 that gives the same results in less time.
 *
 * The stock channel costs a copy and two events at every radio for every frame. This one has events
 * only at the radios that could lock onto the frame. It keeps a short record of all transmissions,
 * from which a radio works out the interference when it needs it.
 *
 * That is exact for LrWpanPhys that stand still, under loss and delay that depend on distance
 * alone. On meeting anything else, even during the run, it becomes the stock channel and says so.
 */
class PqcFastChannel : public SingleModelSpectrumChannel
{
  public:
    static TypeId GetTypeId();

    PqcFastChannel();
    ~PqcFastChannel() override;

    /// Why it has become the stock channel. Empty if it has not.
    const std::string& GetFallbackReason() const;

    void AddRx(Ptr<SpectrumPhy> phy) override;
    void RemoveRx(Ptr<SpectrumPhy> phy) override;
    void StartTx(Ptr<SpectrumSignalParameters> params) override;

  private:
    struct State;

    const char* FindObstacleInModels();
    const char* AttachNewRadios();
    /// @return why it could not, or null
    const char* Send(Ptr<SpectrumSignalParameters> params);
    void FallBack(const char* reason);

    std::unique_ptr<State> m_state;
    std::string m_fallbackReason;
};

} // namespace ns3

#endif
