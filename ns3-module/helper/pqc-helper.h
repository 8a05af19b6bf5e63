// SPDX-License-Identifier: GPL-2.0-only

#ifndef PQC_HELPER_H
#define PQC_HELPER_H

#include "ns3/node-container.h"
#include "ns3/object-factory.h"

#include <memory>
#include <string>

namespace ns3
{

class PqcDomain;

/**
 * Gives the UDP and TCP of an existing scenario real post-quantum protection.
 *
 * @code
 * PqcHelper pqc;
 * pqc.SetAlgorithms("ML-KEM-768", "ML-DSA-65");
 * pqc.SetDevice("esp32-p4");
 * pqc.Install(nodes);
 * @endcode
 *
 * Settings apply to the nodes installed after them, so groups of nodes can differ. The command
 * line's `--ns3::PqcProtocol::NAME=VALUE` and `--ns3::PqcCpu::NAME=VALUE` replace them.
 */
class PqcHelper
{
  public:
    PqcHelper();

    /// Any names that `pqsim algorithms` lists, or hybrids `A+B`. A wrong one is a fatal error.
    void SetAlgorithms(const std::string& kem, const std::string& signature);

    /// A profile that `pqsim devices` lists, or a measurement file. A wrong one is a fatal error.
    void SetDevice(const std::string& device);

    /// Sets an attribute of PqcProtocol.
    void SetAttribute(const std::string& name, const AttributeValue& value);

    /// Leaves one more UDP and TCP port unprotected.
    void ExemptPort(uint16_t port);

    /// Installs PqcCpu and PqcProtocol. The nodes must have their internet stack, and no TCP socket
    /// yet.
    void Install(const NodeContainer& nodes);

    /// Installs on every node that has an internet stack.
    void InstallAll();

    /// Installs PqcCpu alone, for a protocol of your own. No traffic is touched.
    void InstallCpu(const NodeContainer& nodes);

    /// Fixes the random streams of @p nodes. @return the number of streams used
    int64_t AssignStreams(const NodeContainer& nodes, int64_t stream);

    /// Adds a figure of your own to the results, as the column `program_NAME`. Values of one name
    /// add up.
    void AddFigure(const std::string& name, double value) const;

    /**
     * Adds this simulation's run folder to @p folder and its row to the runs.csv there. It covers
     * the nodes of all helpers. Call it after Simulator::Run, before or after Simulator::Destroy.
     *
     * @param name the row's `case`; `default` if it is empty
     * @param trace whether to write a row for every operation, message and datagram too
     */
    void WriteResults(const std::string& folder,
                      const std::string& name = "",
                      bool trace = false) const;

  private:
    void NoteSetting(const std::string& name) const;
    void NoteInstall(const NodeContainer& nodes);

    ObjectFactory m_protocolFactory;
    ObjectFactory m_cpuFactory;
    std::string m_exemptPorts;
    std::shared_ptr<PqcDomain> m_domain;
};

} // namespace ns3

#endif
