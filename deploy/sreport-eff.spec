# The collector needs the slurm-devel of the cluster's own Slurm.
%bcond_without collector
# These need libraries from outside the base repositories.
%bcond_without hdf5
%bcond_without mail
%bcond_without xlsx
# Without it, CC must name a GCC 16 or newer from outside the distribution.
%bcond_without system_gcc

Name:           sreport-eff
Version:        0.2.0
Release:        1%{?dist}
Summary:        Efficiency, fragmentation and waste of Slurm jobs
License:        MIT
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  meson >= 0.61
BuildRequires:  systemd-rpm-macros
BuildRequires:  pkgconfig(cairo-pdf)
BuildRequires:  pkgconfig(glib-2.0) >= 2.70
BuildRequires:  pkgconfig(json-c)
BuildRequires:  pkgconfig(libarchive)
BuildRequires:  pkgconfig(libcurl)
BuildRequires:  pkgconfig(libmicrohttpd) >= 0.9.71
BuildRequires:  pkgconfig(libpq)
BuildRequires:  pkgconfig(libsystemd)
BuildRequires:  pkgconfig(libxxhash)
BuildRequires:  pkgconfig(libzstd)
BuildRequires:  pkgconfig(pangocairo)
BuildRequires:  pkgconfig(zlib)
%{?with_system_gcc:BuildRequires: gcc >= 16}
%{?with_collector:BuildRequires: slurm-devel}
%{?with_hdf5:BuildRequires: pkgconfig(hdf5)}
%{?with_mail:BuildRequires: pkgconfig(gmime-3.0)}
%{?with_xlsx:BuildRequires: pkgconfig(xlsxwriter)}
# For sreport-eff-mailprog.
Requires:       /usr/bin/awk
Requires:       dejavu-sans-fonts
Requires:       tzdata
Requires(post): systemd
Recommends:     open-sans-fonts
Recommends:     postgresql
Suggests:       postgresql-server
Suggests:       /usr/bin/mail

%description
sreport-eff loads Slurm's accounting into PostgreSQL, and reports what a cluster
handed out, what was really used, and by whom: on the terminal, in a browser, in
SQL and as PDF, HTML, XLSX and CSV.

%if %{with collector}
%package collector
Summary:        libslurm reader for sreport-eff
License:        MIT AND GPL-2.0-or-later
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description collector
With this, sreport-eff reads jobs from slurmdbd through libslurm instead of
sacct. It suits only the release of Slurm that it was built against.
%endif

%prep
%autosetup

%build
deploy/find-compiler >compiler.ini
%meson --native-file=compiler.ini -Dtests=disabled -Dunitdir=%{_unitdir} \
    -Dlibslurm=%{?with_collector:enabled}%{!?with_collector:disabled} \
    -Dhdf5=%{?with_hdf5:enabled}%{!?with_hdf5:disabled} \
    -Dmail=%{?with_mail:enabled}%{!?with_mail:disabled} \
    -Dxlsx=%{?with_xlsx:enabled}%{!?with_xlsx:disabled}
%meson_build

%install
%meson_install
install -D -m 644 deploy/sreport-eff.conf %{buildroot}%{_sysconfdir}/sreport-eff.conf

%global units sreport-eff.service sreport-eff-ingest.timer sreport-eff-metrics.timer sreport-eff-portal.service sreport-eff-portal.socket sreport-eff-report.timer

%post
systemd-sysusers sreport-eff.conf
%systemd_post %{units}

%preun
%systemd_preun %{units}

%postun
%systemd_postun_with_restart sreport-eff.service sreport-eff-portal.service

%files
%license LICENSE
%doc %{_datadir}/doc/%{name}
%config(noreplace) %{_sysconfdir}/sreport-eff.conf
%{_bindir}/sreport-eff
%{_bindir}/sreport-eff-mailprog
%dir %{_libexecdir}/%{name}
%{_libexecdir}/%{name}/sreport-eff-ingest
%{_libexecdir}/%{name}/sreport-eff-reports
%{_libexecdir}/%{name}/sreport-eff-server
%{?with_hdf5:%{_libexecdir}/%{name}/sreport-eff-hdf5}
%{_datadir}/%{name}
%{_datadir}/bash-completion/completions/sreport-eff
%{_mandir}/man1/sreport-eff*.1*
%{_mandir}/man5/sreport-eff.conf.5*
%{_prefix}/lib/sysusers.d/sreport-eff.conf
%{_unitdir}/sreport-eff*

%if %{with collector}
%files collector
%license LICENSE
%{_libexecdir}/%{name}/sreport-eff-collector
%endif
